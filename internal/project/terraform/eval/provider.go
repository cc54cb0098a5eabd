package eval

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/sluice/sluice/internal/base/arn"
)

// provider is a configuration of the AWS provider.
type provider struct {
	config *Config
	block  *Value // null if there is none
	main   bool   // it is the root's default one
}

func (r *Resource) provider() provider {
	if expr := r.declaration.argument("provider"); expr != nil {
		return r.module.provider(keyword(expr))
	}
	return r.module.provider("aws")
}

// provider finds a configuration such as aws or aws.west: in m, or else the one
// that its caller passes or that it inherits.
func (m *module) provider(name string) provider {
	d := m.source.byAddress["provider."+name]
	if m.parent != nil {
		if passed, ok := m.source.call.argument("providers").(*hclsyntax.ObjectConsExpr); ok {
			for _, item := range passed.Items {
				if keyword(item.KeyExpr) == name {
					return m.parent.provider(keyword(item.ValueExpr))
				}
			}
		}
		if d == nil {
			return m.parent.provider(name)
		}
	}
	p := provider{config: m.config, block: null(Position{}), main: m.parent == nil && name == "aws"}
	if d != nil {
		p.block = m.value(d)
	}
	return p
}

func (p provider) region() string {
	if p.main && p.config.options.Region != "" {
		return p.config.options.Region
	}
	if region, ok := knownRegion(p.block.Get("region")); ok {
		return region
	}
	return p.config.region
}

func knownRegion(v *Value) (string, bool) {
	region, err := v.Text()
	return region, err == nil && v.Unknown() == nil && region != "" && arn.ValidRegion(region)
}
