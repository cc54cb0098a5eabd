package terraform

import (
	"cmp"
	"strings"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/terraform/eval"
)

func (l *loader) readBuckets() {
	buckets := map[string]*project.Bucket{}
	add := func(b *project.Bucket) { buckets[b.Name], l.Buckets = b, append(l.Buckets, b) }
	for _, r := range l.optional("aws_s3_bucket") {
		if name, ok := r.claimName("Bucket", "bucket"); !r.skipOnFault() && ok {
			add(&project.Bucket{Origin: r.origin, Bucket: sluice.Bucket{Name: name, Tags: r.tags()}})
		}
	}
	for _, r := range l.optional("aws_s3_bucket_notification") {
		name, toBus := r.localName("aws_s3_bucket", r.Get("bucket")), r.boolean(r.Get("eventbridge"))
		if r.skipOnFault() {
			continue
		}
		if buckets[name] == nil {
			add(&project.Bucket{Origin: r.standInOrigin("bucket", name), Bucket: sluice.Bucket{Name: name}})
		}
		b := buckets[name]
		if b.Notifications != nil || b.EventBridge {
			l.note(r.Position(), "%s replaces the earlier notifications of %s, as it may on AWS: a bucket has only one such resource, so merge them", r.Address, name)
		}
		b.EventBridge, b.Notifications = toBus, r.readNotifications()
		b.Settings["NotificationConfiguration"] = r.origin.At
	}
}

// standInOrigin notes that a stand-in is made for a resource to which r refers.
func (r *reader) standInOrigin(kind, name string) project.Origin {
	r.l.note(r.Position(), "the %s %s is not in the configuration, so a local one stands in for it", kind, name)
	return project.Origin{At: r.origin.At, Language: project.Terraform, Settings: map[string]project.Position{}}
}

func (r *reader) readNotifications() (notifications []sluice.Notification) {
	for _, kind := range []string{"queue", "topic", "lambda_function"} {
		blocks := r.blocks(kind)
		r.noteFault("the " + kind + " blocks")
		for _, block := range blocks {
			n := sluice.Notification{
				ID: textIfShowable(block.Get("id")), To: r.destination(block.Get(kind + "_arn")), Events: r.texts(block.Get("events")),
				Prefix: r.text(block.Get("filter_prefix")), Suffix: r.text(block.Get("filter_suffix")),
			}
			if !r.noteFault("a " + kind + " block") {
				notifications = append(notifications, n)
			}
		}
	}
	return notifications
}

const defaultBus = "default"

func (l *loader) readRules() {
	buses := map[string]bool{defaultBus: true}
	add := func(b *project.Bus) { buses[b.Name], l.Buses = true, append(l.Buses, b) }
	for _, r := range l.optional("aws_cloudwatch_event_bus") {
		if name, ok := r.claimName("Name", "name"); !r.skipOnFault() && ok {
			add(&project.Bus{Origin: r.origin, Bus: sluice.Bus{Name: name, Tags: r.tags()}})
		}
	}
	rules := map[[2]string]*project.Rule{} // by bus and name; nil for one that is skipped
	for _, r := range l.optional("aws_cloudwatch_event_rule") {
		bus, rule := r.busName(), r.readRule()
		key := [2]string{bus, rule.Name}
		if _, taken := rules[key]; taken {
			r.skip("an earlier rule on its bus has the same name")
			continue
		}
		rules[key] = nil
		if r.skipOnFault() {
			continue
		}
		if !buses[bus] {
			add(&project.Bus{Origin: r.standInOrigin("bus", bus), Bus: sluice.Bus{Name: bus}})
		}
		if bus != defaultBus {
			rule.Bus = bus
		}
		rules[key] = &project.Rule{Origin: r.origin, Rule: rule}
		l.Rules = append(l.Rules, rules[key])
	}
	for _, r := range l.optional("aws_cloudwatch_event_target") {
		bus := r.busName()
		rule, declared := rules[[2]string{bus, strings.TrimPrefix(r.sensitiveText(r.Get("rule")), bus+"/")}]
		if !declared {
			r.refuse(r.Position(), "its rule is not in the configuration")
		} else if rule != nil {
			if target := r.readTarget(buses); r.fault == nil {
				rule.Targets, rule.Settings["Targets"] = append(rule.Targets, target), r.origin.At
			}
		}
		r.skipOnFault()
	}
}

// busName returns the bus of a rule or a target, which is given by its name or its ARN.
func (r *reader) busName() string {
	name := r.text(r.Get("event_bus_name"))
	if a, isARN := arn.Parse(name); isARN {
		name = strings.TrimPrefix(a.Resource, "event-bus/")
	}
	return cmp.Or(name, defaultBus)
}

func (r *reader) readRule() sluice.Rule {
	r.setting("Name", r.Get("name"))
	rule := sluice.Rule{Name: r.text(r.Attribute("name")), Pattern: r.text(r.setting("EventPattern", r.Get("event_pattern")))}
	if rule.Pattern == "" {
		r.refuse(r.Position(), "sluice does not run schedules")
	}
	enabled := r.Get("is_enabled")
	rule.Disabled = r.exact(r.Get("state")) == "DISABLED" || !enabled.IsNull() && !r.boolean(enabled)
	return rule
}

func (r *reader) readTarget(buses map[string]bool) sluice.Target {
	transformer := r.Block("input_transformer")
	t := sluice.Target{
		ID: textIfShowable(r.Get("target_id")), To: r.targetARN(r.Get("arn"), buses),
		DeadLetterQueue: r.destination(r.Block("dead_letter_config").Get("arn")),
		Input:           r.text(r.Get("input")), InputPath: r.exact(r.Get("input_path")), InputTemplate: r.text(transformer.Get("input_template")),
		MessageGroupID: r.text(r.Block("sqs_target").Get("message_group_id")),
	}
	if role, err := r.Get("role_arn").Text(); role != "" || err != nil { // all that matters here is that there is one
		t.Role = "arn:" + arn.Partition(r.l.options.Region) + ":iam::" + r.l.options.Account + ":role/" + cmp.Or(lastPart(textIfShowable(r.Get("role_arn"))), r.ShortName())
	}
	paths, err := transformer.Get("input_paths").Map()
	r.check(err)
	if len(paths) > 0 {
		t.InputPaths = map[string]string{}
	}
	for name, path := range paths {
		t.InputPaths[name] = r.exact(path)
	}
	return t
}

// targetARN is like destination, but a rule may also send to a bus.
func (r *reader) targetARN(v *eval.Value, buses map[string]bool) string {
	a, _ := arn.Parse(r.sensitiveText(v))
	if name, ok := strings.CutPrefix(a.Resource, "event-bus/"); ok && buses[name] {
		return r.l.arn("events", a.Resource)
	}
	return r.destination(v)
}
