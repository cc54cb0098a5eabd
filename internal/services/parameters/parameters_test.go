package parameters_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/base/catalog"
	"github.com/sluice/sluice/internal/services/parameters"
	st "github.com/sluice/sluice/internal/services/servicetest"
)

func start(c *clock.Clock, store catalog.Store) *parameters.Service {
	return st.Must(parameters.New(parameters.Options{Clock: c, Store: store, Region: st.Region, Account: st.Account}))
}

func manual() *clock.Clock { return clock.NewManual(time.Unix(1e9, 0)) }

func secret(name, value string) parameters.SecretDefinition {
	return parameters.SecretDefinition{Name: name, SecretValue: parameters.SecretValue{String: value}}
}

func rotate(s *parameters.Service, name, id, value string, stages ...string) (*parameters.Secret, error) {
	return s.UpdateSecret(name, parameters.SecretUpdate{
		Version: &parameters.SecretVersion{ID: id, SecretValue: parameters.SecretValue{String: value}, Stages: stages},
	})
}

// read returns a secret's text, or the code of the error.
func read(s *parameters.Service, id, stage string) string {
	_, v, err := s.SecretValue(id, "", stage)
	return v.String + string(awserr.CodeOf(err))
}

func TestASelectorNamesAVersion(t *testing.T) {
	s := start(manual(), nil)
	for _, value := range []string{"one", "two", "three"} {
		st.Must(s.PutParameter(parameters.Definition{Name: "/a/b", Value: value, Settings: parameters.Settings{Type: parameters.SecureString}}, true))
	}
	for number := 1; number <= 2; number++ {
		_, refused, err := s.Label("/a/b", number, []string{"live", "2nd"})
		st.OK(err)
		st.Same(t, []string{"2nd"}, refused)
	}
	st.OK(s.PutSecret(secret("db/password", "hunter2")))
	for selector, want := range map[string]string{
		"/a/b": "three", "/a/b:1": "one", "/a/b:live": "two", "arn:aws:ssm:us-east-1:123456789012:parameter/a/b:1": "one",
		"/a/b:4": "ParameterVersionNotFound", "a/b": "ParameterNotFound", "arn:aws:ssm:eu-west-1:123456789012:parameter/a/b": "ParameterNotFound",
		parameters.SecretReference + "db/password:AWSCURRENT": "hunter2", parameters.SecretReference + "none": "ParameterNotFound",
	} {
		v, err := s.Get(selector, true)
		st.Same(t, want, v.Value+string(awserr.CodeOf(err)))
	}
	st.Same(t, false, strings.Contains(st.Must(s.Get("/a/b", false)).Value, "three"))
	st.Same(t, awserr.Validation, st.Code(s.Get(parameters.SecretReference+"db/password", false)))
}

func TestARefusalDoesNotShowTheValue(t *testing.T) {
	const value = "hunter2"
	for _, err := range []error{
		parameters.Definition{Name: "a/b", Value: value}.Check(),
		parameters.Definition{Name: "/aws/b", Value: value}.Check(),
		parameters.Definition{Name: "a", Value: strings.Repeat(value, 600)}.Check(),
		parameters.Definition{Name: "a", Value: value, Settings: parameters.Settings{AllowedPattern: `^\d+$`}}.Check(),
		secret("a b", value).Check(),
		secret("a", strings.Repeat(value, 10_000)).Check(),
	} {
		if awserr.CodeOf(err) == "" || strings.Contains(err.Error(), value) {
			t.Errorf("got %v", err)
		}
	}
}

func TestASecretIsFoundByNameARNOrPartialARN(t *testing.T) {
	s := start(manual(), nil)
	st.OK(s.PutSecret(secret("db", "short")))
	st.OK(s.PutSecret(secret("db-orders", "long"))) // its name ends like an ARN
	for name, want := range map[string]string{"db": "short", "db-orders": "long"} {
		full := parameters.SecretARN(st.Region, st.Account, name)
		st.Same(t, []string{want, want, want}, []string{read(s, name, ""), read(s, full, ""), read(s, full[:len(full)-7], "")})
		st.Same(t, "ResourceNotFoundException", read(s, full[:len(full)-6]+"000000", ""))
	}
}

func TestStagesMoveAsInARotation(t *testing.T) {
	s := start(manual(), nil)
	st.Must(s.CreateSecret(secret("db", "one"), "v1"))
	st.Must(s.CreateSecret(secret("db", "one"), "v1"))
	st.Same(t, parameters.ResourceExists, st.Code(s.CreateSecret(secret("db", "one"), "other")))
	st.Must(rotate(s, "db", "v2", "two", "AWSPENDING"))
	st.Must(rotate(s, "db", "v2", "two", "AWSPENDING"))
	st.Same(t, parameters.ResourceExists, st.Code(rotate(s, "db", "v2", "different")))
	st.Same(t, "one two", read(s, "db", "")+" "+read(s, "db", "AWSPENDING"))

	st.Same(t, parameters.InvalidParameter, st.Code(s.MoveStage("db", parameters.Current, "", "v2")))
	st.Must(s.MoveStage("db", parameters.Current, "v1", "v2"))
	st.Same(t, "two one", read(s, "db", "")+" "+read(s, "db", parameters.Previous))
	st.Must(rotate(s, "db", "", "three"))
	st.Same(t, "three two", read(s, "db", "")+" "+read(s, "db", parameters.Previous))
}

func TestADeletedSecretGoesWhenItsWindowEnds(t *testing.T) {
	c := manual()
	s := start(c, nil)
	st.OK(s.PutSecret(secret("db", "one")))
	st.Must(s.MarkSecret("db", 7))
	c.Advance(7*24*time.Hour - time.Millisecond)
	st.Same(t, "InvalidRequestException", read(s, "db", ""))
	c.Advance(time.Millisecond)
	st.Same(t, "ResourceNotFoundException", read(s, "db", ""))
	st.Must(s.CreateSecret(secret("db", "two"), ""))
	st.Same(t, "two", read(s, "db", ""))
}

func TestARestartKeepsChangesAndAnEditedDefinitionReplacesThem(t *testing.T) {
	c, db := manual(), st.OpenStore(t, t.TempDir(), nil)
	var s *parameters.Service
	values := func() string { return st.Must(s.Get("p", true)).Value + " " + read(s, "s", "") }
	restart := func(declared string) string {
		s = start(c, db)
		st.OK(s.Put(parameters.Definition{Name: "p", Value: declared}))
		st.OK(s.PutSecret(secret("s", declared)))
		return values()
	}
	st.Same(t, "1 1", restart("1"))
	before := s.Snapshot()
	st.Must(s.PutParameter(parameters.Definition{Name: "p", Value: "x"}, true))
	st.Must(rotate(s, "s", "", "y"))
	var changed []string
	for c := range parameters.Changes(before, s.Snapshot()) {
		changed = append(changed, c.Before.Latest().Value, c.After.Latest().Value)
	}
	st.Same(t, []string{"1", "x"}, changed)
	st.Same(t, "x y", restart("1"))
	st.Same(t, "2 2", restart("2"))
}
