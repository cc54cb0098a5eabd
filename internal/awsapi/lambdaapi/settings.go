package lambdaapi

import (
	"cmp"
	"maps"
	"net/http"
	"strings"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/arn"
	"github.com/sluice/sluice/runtime"
)

type concurrency struct {
	ReservedConcurrentExecutions *int `json:",omitzero"`
}

func (a api) getConcurrency(r request) (concurrency, error) {
	f, err := a.Functions.Get(r.function())
	return concurrency{f.ReservedConcurrency}, err
}

func (a api) putConcurrency(r request) (in concurrency, err error) {
	if err := r.unmarshal(&in, maxSettings); err != nil {
		return in, err
	}
	if in.ReservedConcurrentExecutions == nil {
		return in, required("reservedConcurrentExecutions")
	}
	return in, a.Functions.Update(r.function(), func(c *runtime.Config) { c.ReservedConcurrency = in.ReservedConcurrentExecutions })
}

func (a api) deleteConcurrency(r request) (none, error) {
	return none{}, a.Functions.Update(r.function(), func(c *runtime.Config) { c.ReservedConcurrency = nil })
}

type accountSettings struct {
	AccountLimit struct{ CodeSizeZipped, CodeSizeUnzipped, ConcurrentExecutions, UnreservedConcurrentExecutions int }
	AccountUsage struct{ TotalCodeSize, FunctionCount int }
}

func (a api) getAccountSettings(request) (out accountSettings, _ error) {
	limit := &out.AccountLimit
	limit.CodeSizeZipped, limit.CodeSizeUnzipped = runtime.MaxZip, runtime.MaxUnzipped
	limit.ConcurrentExecutions, limit.UnreservedConcurrentExecutions = runtime.AccountConcurrency, a.Functions.Unreserved()
	for _, f := range a.Functions.List() {
		out.AccountUsage.FunctionCount++
		out.AccountUsage.TotalCodeSize += f.Code.Size
	}
	return out, nil
}

type recursion struct{ RecursiveLoop string }

func (a api) getRecursion(r request) (recursion, error) {
	f, err := a.Functions.Get(r.function())
	if f.AllowRecursion {
		return recursion{"Allow"}, err
	}
	return recursion{"Terminate"}, err
}

func (a api) putRecursion(r request) (in recursion, err error) {
	if err := r.unmarshal(&in, maxSettings); err != nil {
		return in, err
	}
	if in.RecursiveLoop != "Allow" && in.RecursiveLoop != "Terminate" {
		return in, awserr.Constraint("recursiveLoop", in.RecursiveLoop, "satisfy enum value set: [Terminate, Allow]")
	}
	return in, a.Functions.Update(r.function(), func(c *runtime.Config) { c.AllowRecursion = in.RecursiveLoop == "Allow" })
}

type codeSigning struct {
	CodeSigningConfigArn string `json:",omitempty"`
	FunctionName         string
}

func (a api) getCodeSigning(r request) (codeSigning, error) {
	f, err := a.Functions.Get(r.function())
	return codeSigning{f.Hosting.CodeSigningConfigARN, f.Name}, err
}

// putCodeSigning serves the delete too, which has no body.
func (a api) putCodeSigning(r request) (in codeSigning, err error) {
	if err := r.unmarshal(&in, maxSettings); err != nil {
		return in, err
	}
	f, err := a.Functions.Revise(r.function(), "", func(c *runtime.Config) { c.Hosting.CodeSigningConfigARN = in.CodeSigningConfigArn })
	return codeSigning{in.CodeSigningConfigArn, f.Name}, err
}

type asyncRules struct {
	MaximumRetryAttempts     *int          `json:",omitzero"`
	MaximumEventAgeInSeconds *int32        `json:",omitzero"`
	DestinationConfig        *destinations `json:",omitzero"`
}

type (
	destinations struct{ OnSuccess, OnFailure *destination }
	destination  struct {
		Destination string `json:",omitempty"`
	}
)

type asyncConfig struct {
	FunctionArn  string
	LastModified float64
	asyncRules
}

func asyncConfigOf(c runtime.AsyncConfig) asyncConfig {
	out := asyncConfig{c.FunctionARN, epoch(c.Modified), asyncRules{
		MaximumRetryAttempts: c.MaxRetries,
		DestinationConfig:    &destinations{&destination{c.OnSuccess}, &destination{c.OnFailure}},
	}}
	if c.MaxEventAge != 0 {
		out.MaximumEventAgeInSeconds = seconds(c.MaxEventAge)
	}
	return out
}

// setAsyncConfig replaces the rules on PUT, and merges into them on POST.
func (a api) setAsyncConfig(r request) (asyncConfig, error) {
	var in struct {
		others
		asyncRules
	}
	err := cmp.Or(r.decode(&in, maxSettings), notZero("maximumEventAgeInSeconds", in.MaximumEventAgeInSeconds, 60))
	if err == nil && r.Method == http.MethodPost {
		_, err = a.getAsyncConfig(r)
	}
	if err != nil {
		return asyncConfig{}, err
	}
	c, err := a.Functions.UpdateAsyncConfig(r.function(), func(c *runtime.AsyncConfig) {
		if r.Method == http.MethodPut {
			*c = runtime.AsyncConfig{}
		}
		c.MaxRetries = cmp.Or(in.MaximumRetryAttempts, c.MaxRetries)
		assignSeconds(&c.MaxEventAge, in.MaximumEventAgeInSeconds)
		if to := in.DestinationConfig; to != nil {
			c.OnSuccess = cmp.Or(to.OnSuccess, &destination{c.OnSuccess}).Destination
			c.OnFailure = cmp.Or(to.OnFailure, &destination{c.OnFailure}).Destination
		}
	})
	return asyncConfigOf(c), err
}

func (a api) getAsyncConfig(r request) (asyncConfig, error) {
	c, err := a.Functions.AsyncConfig(r.function())
	return asyncConfigOf(c), err
}

func (a api) deleteAsyncConfig(r request) (none, error) {
	return none{}, a.Functions.DeleteAsyncConfig(r.function())
}

type asyncConfigList struct {
	FunctionEventInvokeConfigs []asyncConfig
	page
}

func (a api) listAsyncConfigs(r request) (out asyncConfigList, err error) {
	configs, err := a.Functions.AsyncConfigs(r.function())
	if err == nil {
		key := func(c runtime.AsyncConfig) string { return c.FunctionARN }
		out.FunctionEventInvokeConfigs, out.page, err = paginate(r, configs, key, asyncConfigOf)
	}
	return out, err
}

type tags struct{ Tags map[string]string }

// tagged returns the ARN in the path, and the UUID in it if it is a mapping's.
func (r request) tagged() (resource, mappingID string, err error) {
	resource = r.param("arn")
	parsed, _ := arn.Parse(resource)
	switch kind, id, _ := strings.Cut(parsed.Resource, ":"); {
	case kind == "event-source-mapping" && id != "":
		return resource, id, nil
	case kind != "function":
		return "", "", awserr.Constraint("resource", resource, "be the ARN of a function or an event source mapping")
	case strings.Contains(id, ":"):
		return "", "", invalid("Tags on function aliases and versions are not supported. Please specify a function ARN.")
	}
	return resource, "", nil
}

func (a api) listTags(r request) (tags, error) {
	switch resource, mappingID, err := r.tagged(); {
	case err != nil:
		return tags{}, err
	case mappingID != "":
		m, err := a.Mappings.Get(mappingID)
		return tags{m.Tags}, err
	default:
		f, err := a.Functions.Get(resource)
		return tags{f.Tags}, err
	}
}

// changeTags adds the tags in the body, and removes those in the query.
func (a api) changeTags(r request) (none, error) {
	var in tags
	resource, mappingID, err := r.tagged()
	if err := cmp.Or(err, r.unmarshal(&in, maxSettings)); err != nil {
		return none{}, err
	}
	changed := func(old map[string]string) map[string]string {
		result := map[string]string{}
		maps.Copy(result, old)
		maps.Copy(result, in.Tags)
		for _, key := range r.URL.Query()["tagKeys"] {
			delete(result, key)
		}
		return result
	}
	if mappingID == "" {
		return none{}, a.Functions.Update(resource, func(c *runtime.Config) { c.Tags = changed(c.Tags) })
	}
	// Tagging is not an update, so the visibility timeout is not checked again.
	_, err = a.Mappings.Update(mappingID, func(c *eventsource.Config) { c.Tags, c.Misaligned = changed(c.Tags), true })
	return none{}, err
}
