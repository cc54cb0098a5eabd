package lambdaapi

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/runtime"
)

// settings are the members that a function's inputs and outputs share.
type settings struct {
	Description      *string          `json:",omitzero"`
	Runtime          *string          `json:",omitzero"`
	Handler          *string          `json:",omitzero"`
	Role             *string          `json:",omitzero"`
	Timeout          *int32           `json:",omitzero"`
	MemorySize       *int32           `json:",omitzero"`
	KMSKeyArn        *string          `json:",omitempty"`
	Environment      *environment     `json:",omitzero"`
	DeadLetterConfig *deadLetter      `json:",omitzero"`
	EphemeralStorage *storage         `json:",omitzero"`
	TracingConfig    *tracing         `json:",omitzero"`
	SnapStart        *snapStart       `json:",omitzero"`
	VpcConfig        *runtime.VPC     `json:",omitzero"`
	LoggingConfig    *runtime.Logging `json:",omitzero"`
}

type (
	deadLetter struct{ TargetArn string }
	storage    struct{ Size int }
	tracing    struct{ Mode string }
	snapStart  struct{ ApplyOn, OptimizationStatus string }
)

var rolePattern = regexp.MustCompile(`^arn:(aws[a-zA-Z-]*)?:iam::\d{12}:role/?[a-zA-Z_0-9+=,.@\-_/]+$`)

// check applies the rules that only the HTTP API has. The runtime checks the rest.
func (s *settings) check() error {
	if s.Role != nil && !rolePattern.MatchString(*s.Role) {
		return awserr.Constraint("role", *s.Role, "satisfy regular expression pattern: "+strings.Trim(rolePattern.String(), "^$"))
	}
	return cmp.Or(notZero("timeout", s.Timeout, 1), notZero("memorySize", s.MemorySize, 128))
}

func (s *settings) apply(c *runtime.Config) {
	assign(&c.Description, s.Description)
	assign(&c.Runtime, s.Runtime)
	assign(&c.Handler, s.Handler)
	assign(&c.Role, s.Role)
	assignSeconds(&c.Timeout, s.Timeout)
	assignInt(&c.MemorySize, s.MemorySize)
	assign(&c.Hosting.KMSKeyARN, s.KMSKeyArn)
	assign(&c.Hosting.VPC, s.VpcConfig)
	assign(&c.Hosting.Logging, s.LoggingConfig)
	if s.Environment != nil {
		s.Environment.apply(c)
	}
	if s.DeadLetterConfig != nil {
		c.DeadLetterTarget = s.DeadLetterConfig.TargetArn
	}
	if s.EphemeralStorage != nil {
		c.Hosting.EphemeralStorage = s.EphemeralStorage.Size
	}
	if s.TracingConfig != nil {
		c.Hosting.TracingMode = s.TracingConfig.Mode
	}
	if s.SnapStart != nil {
		c.Hosting.SnapStart = s.SnapStart.ApplyOn
	}
}

type configuration struct {
	FunctionName string
	FunctionArn  string
	settings
	CodeSize         int
	CodeSha256       []byte
	Version          string
	RevisionID       string `json:"RevisionId"`
	LastModified     string
	PackageType      string
	Architectures    []string
	State            string
	StateReason      string `json:",omitempty"`
	StateReasonCode  string `json:",omitempty"`
	LastUpdateStatus string `json:",omitempty"`
}

// configurationOf leaves out what is not set, or Terraform would plan to remove it.
func configurationOf(f runtime.Function) configuration {
	h := f.Hosting
	sum, _ := hex.DecodeString(f.Code.SHA256) // the runtime wrote it
	c := configuration{
		FunctionName: f.Name, FunctionArn: f.ARN, Version: f.Version, RevisionID: f.RevisionID,
		CodeSize: f.Code.Size, CodeSha256: sum, PackageType: "Zip", Architectures: h.Architectures,
		LastModified: f.Modified.UTC().Format("2006-01-02T15:04:05.000-0700"),
		State:        "Active", LastUpdateStatus: "Successful",
		settings: settings{
			Description: &f.Description, Runtime: &f.Runtime, Handler: &f.Handler, Role: &f.Role,
			Timeout: seconds(f.Timeout), MemorySize: new(int32(f.MemorySize)), KMSKeyArn: &h.KMSKeyARN,
			EphemeralStorage: &storage{h.EphemeralStorage}, TracingConfig: &tracing{h.TracingMode},
			SnapStart: &snapStart{h.SnapStart, "Off"}, LoggingConfig: &h.Logging, Environment: environmentOf(f.Config),
		},
	}
	if f.DeadLetterTarget != "" {
		c.DeadLetterConfig = &deadLetter{f.DeadLetterTarget}
	}
	if len(h.VPC.SubnetIDs) > 0 {
		c.VpcConfig = &h.VPC
	}
	return c
}

// updateResponse is the answer to an update. The update is already complete, but it says
// InProgress as AWS does, so that callers have to wait for it as they must on AWS.
func updateResponse(f runtime.Function, err error) (configuration, error) {
	c := configurationOf(f)
	c.LastUpdateStatus = "InProgress"
	return c, err
}

// code is where a call says that a deployment package is.
type code struct {
	ZipFile         []byte
	S3Bucket, S3Key string
	ImageURI        string `json:"ImageUri"`
}

func (c code) check() error {
	switch {
	case c.S3Bucket != "" || c.ImageURI != "":
		return awserr.Invalid("sluice takes no code from S3 and runs no images; upload the code as ZipFile")
	case len(c.ZipFile) == 0:
		return awserr.Invalid("Please provide a source for function code.")
	}
	return nil
}

func (a api) createFunction(r request) (out configuration, err error) {
	var in struct {
		unknownMembers
		settings
		FunctionName         string
		Code                 code
		PackageType          string
		Architectures        []string
		CodeSigningConfigArn string
		Tags                 map[string]string
		Publish              bool
	}
	if err := a.checkCodeAllowed(r); err != nil {
		return out, err
	}
	switch err := cmp.Or(r.decode(&in, maxUpload), in.check(), in.Code.check()); {
	case err != nil:
		return out, err
	case in.Role == nil:
		return out, required("role")
	case cmp.Or(in.PackageType, "Zip") != "Zip":
		return out, awserr.Invalid("sluice runs no images, so PackageType must be Zip, not %s", in.PackageType)
	case in.Runtime == nil || in.Handler == nil:
		return out, awserr.Invalid("Runtime and Handler are mandatory parameters for functions created with deployment packages.")
	}
	c := runtime.Config{Name: in.FunctionName, Code: runtime.Code{Zip: in.Code.ZipFile}, Tags: in.Tags}
	c.Hosting.Architectures, c.Hosting.CodeSigningConfigARN = in.Architectures, in.CodeSigningConfigArn
	if err := in.Environment.checkHidden(c); err != nil {
		return out, err
	}
	in.apply(&c)
	f, err := a.Functions.Create(c)
	if err == nil && in.Publish {
		var published runtime.Function
		published, err = a.Functions.Publish(f.Name, "", "")
		f.Version = published.Version
	}
	out = configurationOf(f)
	out.State, out.StateReason, out.StateReasonCode, out.LastUpdateStatus = "Pending", "The function is being created.", "Creating", ""
	return out, err
}

func (a api) updateConfiguration(r request) (out configuration, err error) {
	var in struct {
		unknownMembers
		settings
		RevisionID string `json:"RevisionId"`
	}
	if err := cmp.Or(r.decode(&in, maxSettings), in.check()); err != nil {
		return out, err
	}
	old, err := a.Functions.Get(r.function())
	c := old.Config
	in.apply(&c)
	if err == nil && (c.Runtime != old.Runtime || c.Handler != old.Handler || in.Environment.changes(old.Config)) {
		err = a.checkCodeAllowed(r)
	}
	if err := cmp.Or(err, in.Environment.checkHidden(old.Config)); err != nil {
		return out, err
	}
	return updateResponse(a.Functions.Revise(r.function(), in.RevisionID, in.apply))
}

func (a api) updateCode(r request) (out configuration, err error) {
	var in struct {
		unknownMembers
		code
		Architectures   []string
		Publish, DryRun bool
		RevisionID      string `json:"RevisionId"`
	}
	if err := a.checkCodeAllowed(r); err != nil {
		return out, err
	}
	if err := cmp.Or(r.decode(&in, maxUpload), in.check()); err != nil {
		return out, err
	}
	if in.DryRun {
		sum := sha256.Sum256(in.ZipFile)
		out, err = a.getConfiguration(r)
		out.CodeSha256, out.CodeSize = sum[:], len(in.ZipFile)
		return out, err
	}
	f, err := a.Functions.Revise(r.function(), in.RevisionID, func(c *runtime.Config) {
		c.Code = runtime.Code{Zip: in.ZipFile, Debug: c.Code.Debug}
		if in.Architectures != nil {
			c.Hosting.Architectures = in.Architectures
		}
	})
	if err == nil && in.Publish {
		f, err = a.Functions.Publish(f.Name, "", "")
	}
	return updateResponse(f, err)
}

func (a api) getConfiguration(r request) (configuration, error) {
	f, err := a.Functions.Get(r.function())
	return configurationOf(f), err
}

type function struct {
	Configuration configuration
	Code          struct{ RepositoryType string }
	Tags          map[string]string `json:",omitempty"`
	Concurrency   concurrency       `json:",omitzero"`
}

func (a api) getFunction(r request) (function, error) {
	f, err := a.Functions.Get(r.function())
	out := function{Configuration: configurationOf(f), Tags: f.Tags, Concurrency: concurrency{f.ReservedConcurrency}}
	out.Code.RepositoryType = "S3"
	return out, err
}

func (a api) deleteFunction(r request) (none, error) { return none{}, a.Functions.Delete(r.function()) }

func (a api) listFunctions(r request) (page, error) {
	functions := a.Functions.List()
	if r.query("FunctionVersion") == "ALL" {
		var all []runtime.Function
		for _, f := range functions {
			versions, _ := a.Functions.Versions(f.Name) // it has none if it has just been deleted
			all = append(all, versions...)
		}
		functions = all
	}
	return paginate(r, "Functions", functions, versionKey, configurationOf)
}

// versionKey sorts by name, and then $LATEST before the numbers in their order.
func versionKey(f runtime.Function) string {
	return fmt.Sprintf("%s.%010s", f.Name, strings.TrimPrefix(f.Version, runtime.Latest))
}
