package lambdaapi

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/arn"
	"github.com/sluice/sluice/runtime"
)

func (a api) publishVersion(r request) (out configuration, err error) {
	var in struct {
		others
		CodeSha256  []byte
		Description string
		RevisionID  string `json:"RevisionId"`
	}
	if err := r.decode(&in, maxSettings); err != nil {
		return out, err
	}
	if now, err := a.getConfiguration(r); err == nil && len(in.CodeSha256) > 0 && !bytes.Equal(in.CodeSha256, now.CodeSha256) {
		return out, invalid("CodeSHA256 is different from current CodeSHA256 in $LATEST. Please try again with the CodeSHA256 in $LATEST.")
	}
	f, err := a.Functions.Publish(r.function(), in.Description, in.RevisionID)
	return configurationOf(f), err
}

type versionList struct {
	Versions []configuration
	page
}

func (a api) listVersions(r request) (out versionList, err error) {
	versions, err := a.Functions.Versions(r.function())
	if err == nil {
		out.Versions, out.page, err = paginate(r, versions, versionKey, configurationOf)
	}
	return out, err
}

type alias struct {
	AliasArn        string
	Name            string
	FunctionVersion string
	Description     string
	RevisionID      string `json:"RevisionId"`
}

func aliasOf(a runtime.Alias) alias {
	return alias{a.ARN, a.Name, a.Version, a.Description, a.RevisionID}
}

func (a api) createAlias(r request) (alias, error) {
	var in struct {
		others
		Name, FunctionVersion, Description string
	}
	if err := r.decode(&in, maxSettings); err != nil {
		return alias{}, err
	}
	made, err := a.Functions.CreateAlias(r.function(), runtime.Alias{Name: in.Name, Version: in.FunctionVersion, Description: in.Description})
	return aliasOf(made), err
}

func (a api) updateAlias(r request) (alias, error) {
	var in struct {
		others
		FunctionVersion, Description *string
		RevisionID                   string `json:"RevisionId"`
	}
	if err := r.decode(&in, maxSettings); err != nil {
		return alias{}, err
	}
	updated, err := a.Functions.UpdateAlias(r.function(), r.param("alias"), in.RevisionID, func(alias *runtime.Alias) {
		assign(&alias.Version, in.FunctionVersion)
		assign(&alias.Description, in.Description)
	})
	return aliasOf(updated), err
}

func (a api) getAlias(r request) (alias, error) {
	found, err := a.Functions.Alias(r.function(), r.param("alias"))
	return aliasOf(found), err
}

func (a api) deleteAlias(r request) (none, error) {
	return none{}, a.Functions.DeleteAlias(r.function(), r.param("alias"))
}

type aliasList struct {
	Aliases []alias
	page
}

func (a api) listAliases(r request) (out aliasList, err error) {
	aliases, err := a.Functions.Aliases(r.function())
	if version := r.query("FunctionVersion"); version != "" {
		aliases = slices.DeleteFunc(aliases, func(a runtime.Alias) bool { return a.Version != version })
	}
	if err == nil {
		out.Aliases, out.page, err = paginate(r, aliases, func(a runtime.Alias) string { return a.Name }, aliasOf)
	}
	return out, err
}

// statement is a permission as IAM writes it.
type statement struct {
	Sid       string
	Effect    string
	Principal any // "*", or an object with one member
	Action    string
	Resource  string
	Condition map[string]map[string]string `json:",omitempty"`
}

func statementOf(p runtime.Permission, functionARN string) statement {
	s := statement{p.StatementID, "Allow", p.Principal, p.Action, functionARN, map[string]map[string]string{}}
	switch f, _ := arn.Parse(functionARN); {
	case p.Principal == "*":
	case strings.HasPrefix(p.Principal, "arn:"):
		s.Principal = map[string]string{"AWS": p.Principal}
	case strings.Contains(p.Principal, "."):
		s.Principal = map[string]string{"Service": p.Principal}
	default:
		s.Principal = map[string]string{"AWS": "arn:" + arn.Partition(f.Region) + ":iam::" + p.Principal + ":root"}
	}
	condition := func(operator, key, value string) {
		if value == "" {
			return
		}
		if s.Condition[operator] == nil {
			s.Condition[operator] = map[string]string{}
		}
		s.Condition[operator][key] = value
	}
	condition("ArnLike", "AWS:SourceArn", p.SourceARN)
	condition("StringEquals", "AWS:SourceAccount", p.SourceAccount)
	condition("StringEquals", "aws:PrincipalOrgID", p.PrincipalOrgID)
	condition("StringEquals", "lambda:EventSourceToken", p.EventSourceToken)
	condition("StringEquals", "lambda:FunctionUrlAuthType", p.FunctionURLAuthType)
	if p.InvokedViaFunctionURL {
		condition("Bool", "lambda:InvokedViaFunctionUrl", "true")
	}
	return s
}

type policy struct {
	Statement  string `json:",omitempty"`
	Policy     string `json:",omitempty"`
	RevisionID string `json:"RevisionId,omitempty"`
}

// checkPolicyRevision refuses a change to a policy other than the one that the caller read.
func (a api) checkPolicyRevision(r request, revisionID string) error {
	if revisionID == "" {
		return nil
	}
	now, _ := a.getPolicy(r)
	return runtime.CheckRevision(revisionID, now.RevisionID)
}

func (a api) addPermission(r request) (policy, error) {
	var in struct {
		others
		runtime.Permission
		RevisionID string `json:"RevisionId"`
	}
	f, err := a.Functions.Get(r.function())
	if err := cmp.Or(r.decode(&in, maxSettings), err, a.checkPolicyRevision(r, in.RevisionID)); err != nil {
		return policy{}, err
	}
	text, err := json.Marshal(statementOf(in.Permission, f.ARN), json.Deterministic(true))
	return policy{Statement: string(text)}, cmp.Or(err, a.Functions.AddPermission(f.ARN, in.Permission))
}

func (a api) getPolicy(r request) (policy, error) {
	f, err := a.Functions.Get(r.function())
	if err != nil {
		return policy{}, err
	}
	permissions, _ := a.Functions.Permissions(f.ARN)
	if len(permissions) == 0 {
		return policy{}, awserr.New(awserr.ResourceNotFound, "The resource you requested does not exist.")
	}
	document := struct {
		Version   string
		ID        string `json:"Id"`
		Statement []statement
	}{Version: "2012-10-17", ID: "default"}
	for _, p := range permissions {
		document.Statement = append(document.Statement, statementOf(p, f.ARN))
	}
	text, err := json.Marshal(document, json.Deterministic(true))
	return policy{Policy: string(text), RevisionID: uuid.NewHash(sha256.New(), uuid.Nil, text, 4).String()}, err
}

func (a api) removePermission(r request) (none, error) {
	if err := a.checkPolicyRevision(r, r.query("RevisionId")); err != nil {
		return none{}, err
	}
	return none{}, a.Functions.RemovePermission(r.function(), r.param("statement"))
}
