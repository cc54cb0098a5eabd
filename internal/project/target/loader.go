package target

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/cfn"
	"github.com/sluice/sluice/internal/project/terraform"
)

// isTerraform reports whether path is read as Terraform. In a folder that has both, a template wins.
func isTerraform(path string) bool { return terraform.Is(path) && !cfn.Is(path) }

// Region returns the region to which the targets deploy, or options.Region if they do not say.
func Region(options project.Options, paths ...string) string {
	if i := slices.IndexFunc(paths, isTerraform); i >= 0 {
		return terraform.Region(options, paths[i])
	}
	return options.Region
}

// ReadTemplates returns what templates declare, unchecked and with no overrides. It chooses
// the loader, and refuses the options that are for the other one.
func ReadTemplates(options project.Options, paths ...string) (*project.Project, error) {
	switch i := slices.IndexFunc(paths, isTerraform); {
	case i < 0 && (len(options.VarFiles) > 0 || options.Workspace != ""):
		return nil, errors.New("--var-file and --workspace are for Terraform, and no target is a folder of .tf files")
	case i < 0:
		return cfn.Load(options, paths...)
	case len(paths) > 1:
		return nil, fmt.Errorf("%s is a Terraform root module, which cannot be loaded with another root or a template; give one of them", paths[i])
	case options.StackName != "" || options.ConfigEnv != "" || options.EnvVars != "":
		return nil, fmt.Errorf("--stack-name, --config-env and --env-vars are for templates, and %s is Terraform", paths[i])
	}
	return terraform.Load(options, paths[0])
}
