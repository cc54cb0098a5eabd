package terraform

import (
	"cmp"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/terraform/eval"
)

func (l *loader) readTables() {
	for _, r := range l.optional("aws_dynamodb_table") {
		name, ok := r.claimName("TableName", "name")
		types := keyTypes{}
		for _, attribute := range r.blocks("attribute") {
			types[r.text(attribute.Get("name"))] = r.exact(attribute.Get("type"))
		}
		t := sluice.Table{
			Name: name, Tags: r.tags(),
			PartitionKey: types.key(r.text(r.setting("KeySchema", r.Get("hash_key")))), SortKey: types.key(r.text(r.Get("range_key"))),
		}
		for _, block := range r.blocks("global_secondary_index") {
			t.Indexes = append(t.Indexes, r.readIndex(block, types, false))
		}
		for _, block := range r.blocks("local_secondary_index") {
			t.Indexes = append(t.Indexes, r.readIndex(block, types, true))
		}
		if ttl := r.Block("ttl"); r.boolean(ttl.Get("enabled")) {
			t.TimeToLive = r.text(ttl.Get("attribute_name"))
		}
		if !r.skipOnFault() && ok {
			l.Tables = append(l.Tables, &project.Table{Origin: r.origin, Table: t})
		}
	}
}

// keyTypes has the type of each attribute that a table defines.
type keyTypes map[string]string

func (types keyTypes) key(name string) sluice.Key { return sluice.Key{Name: name, Type: types[name]} }

func (r *reader) readIndex(block *eval.Value, types keyTypes, local bool) sluice.Index {
	index := sluice.Index{
		Name: r.text(block.Get("name")), Local: local,
		Projection: r.exact(block.Get("projection_type")), NonKeyAttributes: r.texts(block.Get("non_key_attributes")),
	}
	add := func(keyType string, attribute *eval.Value) {
		switch key := types.key(r.text(attribute)); {
		case key.Name == "":
		case keyType == "HASH":
			index.PartitionKey = append(index.PartitionKey, key)
		default:
			index.SortKey = append(index.SortKey, key)
		}
	}
	add("HASH", block.Get("hash_key"))
	add("RANGE", block.Get("range_key"))
	schema, err := block.Blocks("key_schema")
	r.check(err)
	for _, element := range schema {
		add(r.exact(element.Get("key_type")), element.Get("attribute_name"))
	}
	return index
}

func (l *loader) readParameters() {
	for _, r := range l.optional("aws_ssm_parameter") {
		name, ok := r.claimName("Name", "name")
		p := sluice.Parameter{
			Name: name, Type: r.exact(r.setting("Type", r.Get("type"))), Tags: r.tags(),
			Value: r.firstSensitiveText("value", "insecure_value", "value_wo"),
		}
		if !r.skipOnFault() && ok {
			l.SSMParameters = append(l.SSMParameters, &project.Parameter{Origin: r.origin, Parameter: p})
		}
	}
}

func (l *loader) readSecrets() {
	secrets := map[string]*project.Secret{} // by name and by ARN
	for _, r := range l.optional("aws_secretsmanager_secret") {
		name, ok := r.claimName("Name", "name")
		id := r.sensitiveText(r.Attribute("arn"))
		if !r.skipOnFault() && ok {
			s := &project.Secret{Origin: r.origin, Secret: sluice.Secret{Name: name, Tags: r.tags()}}
			secrets[name], secrets[id], l.Secrets = s, s, append(l.Secrets, s)
		}
	}
	for _, r := range l.optional("aws_secretsmanager_secret_version") {
		if s := secrets[r.sensitiveText(r.Get("secret_id"))]; s != nil {
			s.Value = cmp.Or(r.firstSensitiveText("secret_string", "secret_string_wo"), s.Value)
		} else {
			r.refuse(r.Position(), "its secret is not in the configuration")
		}
		r.skipOnFault()
	}
}

// firstSensitiveText returns the first of some arguments that has a value, with a stand-in for what is unknown.
func (r *reader) firstSensitiveText(arguments ...string) string {
	for _, name := range arguments {
		if text := r.sensitiveText(r.Get(name)); text != "" {
			return text
		}
	}
	return ""
}
