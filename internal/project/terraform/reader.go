package terraform

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/terraform/eval"
)

// reader reads one resource. A value that cannot be read gives its zero value, and the
// reader keeps the first such fault until its caller decides what that means.
type reader struct {
	*eval.Resource
	l      *loader
	origin project.Origin
	fault  *eval.Error
	// standIns counts the names that it has made up for resources outside the configuration.
	standIns int
}

func (l *loader) newReader(resource *eval.Resource) *reader {
	return &reader{Resource: resource, l: l, origin: project.Origin{
		At: project.Position(resource.Position()), LogicalID: resource.Address,
		Language: project.Terraform, Settings: map[string]project.Position{},
	}}
}

func (r *reader) check(err error) {
	if e, ok := errors.AsType[*eval.Error](err); ok {
		r.fault = cmp.Or(r.fault, e)
	}
}

func (r *reader) refuse(at eval.Position, format string, args ...any) {
	r.check(&eval.Error{Position: at, Message: fmt.Sprintf(format, args...)})
}

// takeFault returns the fault, if there is one, and forgets it.
func (r *reader) takeFault() *eval.Error {
	fault := r.fault
	r.fault = nil
	return fault
}

// failOnFault makes a fault the error of the load.
func (r *reader) failOnFault() { r.fail(r.takeFault()) }

func (r *reader) fail(fault *eval.Error) {
	if fault != nil {
		r.l.fail(&project.PositionError{At: project.Position(fault.Position), Message: fmt.Sprintf("%s: %s", r.Address, fault.Message)})
	}
}

// skipOnFault lists the resource as skipped if it has a fault, and reports whether it has.
func (r *reader) skipOnFault() bool {
	fault := r.takeFault()
	if fault != nil {
		r.origin.At = project.Position(fault.Position)
		r.skip(fault.Message)
	}
	return fault != nil
}

// noteFault notes that a fault has left a part of the resource out, and reports whether one has.
func (r *reader) noteFault(part string) bool {
	fault := r.takeFault()
	if fault != nil {
		r.l.note(fault.Position, "left out %s of %s: %s", part, r.Address, fault.Message)
	}
	return fault != nil
}

func (r *reader) skip(reason string) {
	r.l.Skipped = append(r.l.Skipped, project.Skipped{At: r.origin.At, LogicalID: r.Address, Type: r.Type, Reason: reason})
}

// setting records where v is written, under its name in AWS's API, and returns v.
func (r *reader) setting(name string, v *eval.Value) *eval.Value {
	if !v.IsNull() {
		r.origin.Settings[name] = project.Position(v.Position())
	}
	return v
}

// sensitiveText returns text that may be sensitive. The caller must not let it be shown.
func (r *reader) sensitiveText(v *eval.Value) string {
	text, err := v.Text()
	r.check(err)
	return text
}

// mayShow reports whether sluice may show v. A sensitive value is a fault.
func (r *reader) mayShow(v *eval.Value) bool {
	if v.HoldsSecret() {
		r.refuse(v.Position(), "the value is sensitive, and sluice would show it; wrap it in nonsensitive() if it may be shown")
		return false
	}
	return true
}

// text returns text that sluice may show.
func (r *reader) text(v *eval.Value) string {
	if !r.mayShow(v) {
		return ""
	}
	return r.sensitiveText(v)
}

// exact returns text in which a stand-in would change what happens, such as a filter.
func (r *reader) exact(v *eval.Value) string {
	if unknown := v.Unknown(); unknown != nil {
		r.check(unknown)
		return ""
	}
	return r.text(v)
}

// textIfShowable returns the text of a setting that has no effect here, or "" if it cannot be shown.
func textIfShowable(v *eval.Value) string {
	if text, err := v.Text(); err == nil && !v.HoldsSecret() {
		return text
	}
	return ""
}

func (r *reader) integer(v *eval.Value) int {
	if !r.mayShow(v) {
		return 0
	}
	n, err := v.Int()
	r.check(err)
	return n
}

func (r *reader) seconds(v *eval.Value) time.Duration {
	const most = 1 << 31 // above every limit, and far from an overflow
	return time.Duration(min(max(int64(r.integer(v)), -most), most)) * time.Second
}

func (r *reader) boolean(v *eval.Value) bool {
	if !r.mayShow(v) {
		return false
	}
	b, err := v.Bool()
	r.check(err)
	return b
}

func (r *reader) list(v *eval.Value) []*eval.Value {
	items, err := v.List()
	r.check(err)
	return items
}

func (r *reader) texts(v *eval.Value) (texts []string) {
	for _, item := range r.list(v) {
		texts = append(texts, r.text(item))
	}
	return texts
}

func (r *reader) blocks(name string) []*eval.Value {
	blocks, err := r.Blocks(name)
	r.check(err)
	return blocks
}

// tags returns those of the resource's and the provider's tags that can be shown.
func (r *reader) tags() map[string]string {
	tags := map[string]string{}
	for _, v := range []*eval.Value{r.DefaultTags(), r.setting("Tags", r.Get("tags"))} {
		fields, _ := v.Map() // tags have no effect here
		for key, field := range fields {
			if text := textIfShowable(field); text != "" {
				tags[key] = text
			}
		}
	}
	return tags
}

// claimName returns the name that an argument or the provider gives the resource. It
// reports false after a fault, or if the resource is skipped as a copy in another region.
func (r *reader) claimName(setting, argument string) (string, bool) {
	written := r.Get(argument)
	if written.Unknown() == nil && !written.HoldsSecret() {
		r.setting(setting, written)
	}
	name := r.text(r.Attribute(argument))
	switch earlier := r.l.names[[2]string{r.Type, name}]; {
	case r.fault != nil:
		return "", false
	case earlier != nil && earlier.Region() != r.Region():
		r.skip(earlier.Address + " has the same name in another region")
		return "", false
	case earlier != nil:
		r.refuse(r.Position(), "it has the name %q, which %s has too (%v); rename one", name, earlier.Address, earlier.Position())
		return "", false
	}
	r.l.names[[2]string{r.Type, name}] = r
	if written.HoldsSecret() {
		r.l.replaced[[2]string{r.Type, r.sensitiveText(written)}] = name
		r.l.note(written.Position(), "the name of %s is sensitive, so it is %s here", r.Address, name)
	}
	if region := r.Region(); region != r.l.options.Region {
		r.l.note(r.Position(), "%s is in %s on AWS, and in %s here", r.Address, region, r.l.options.Region)
	}
	return name, true
}

// checkArguments refuses a near miss of a known argument, which would leave a setting at
// its default. Any other may be from a newer provider, and gets a note.
func (r *reader) checkArguments(list string) {
	known, arguments := strings.Fields(list+" id region tags tags_all timeouts"), r.Arguments()
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if slices.Contains(known, name) {
			continue
		}
		hint := prose.Suggest(name, known)
		if i := slices.IndexFunc(known, func(k string) bool { return k == name+"_seconds" || k == name+"_in_seconds" }); i >= 0 {
			hint = prose.Suggest(known[i], known)
		}
		if at := arguments[name].Position(); hint != "" {
			r.fail(&eval.Error{Position: at, Message: "there is no argument " + name + hint})
		} else {
			r.l.note(at, "sluice does not know the argument %s of %s, and ignores it", name, r.Type)
		}
	}
}

// arn returns the ARN that a resource has here.
func (l *loader) arn(service, resource string) string {
	return arn.ARN{Service: service, Region: l.options.Region, Account: l.options.Account, Resource: resource}.String()
}

// lastPart returns the name at the end of an ARN or a queue's URL. A name is returned as it is.
func lastPart(s string) string { return s[strings.LastIndexAny(s, "/:")+1:] }

// localName returns the name here of the resource of a type whose name, ARN or URL is v.
// A sensitive name is replaced, by the same one wherever it is written.
func (r *reader) localName(typ string, v *eval.Value) string {
	name := lastPart(r.sensitiveText(v))
	key := [2]string{typ, name}
	if !v.HoldsSecret() || r.l.names[key] != nil {
		return name
	}
	if r.l.replaced[key] == "" {
		r.standIns++
		fifo := name[len(strings.TrimSuffix(name, ".fifo")):]
		r.l.replaced[key] = fmt.Sprintf("%s-%d%s", r.ShortName(), r.standIns, fifo)
	}
	return r.l.replaced[key]
}
