package eval_test

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/internal/project/terraform/eval"
)

// If each instance went over the collection itself, 2,000 of them would pass the limit on expansion.
func TestInstancesShareTheirWorkOnOneCollection(t *testing.T) {
	c := load(t, `
resource "source" "s" {
  count = 2000
  name  = "n${count.index}"
}
locals { sizes = { for i, s in source.s : s.name => i } }
resource "probe" "p" {
  count    = 2000
  splat    = element(source.s[*].name, count.index)
  function = "n${length(keys(local.sizes)) - 2000 + count.index}"
  loop     = [for s in source.s : s.name][count.index]
}
module "m" {
  source = "./m"
  count  = 2000
  key    = "n${count.index}"
  sizes  = local.sizes
}
-- m/main.tf --
variable "key" {}
variable "sizes" { type = map(string) }
resource "inner" "i" { converted = "n${var.sizes[var.key]}" }
`, eval.Options{})
	for typ, arguments := range map[string][]string{"probe": {"splat", "function", "loop"}, "inner": {"converted"}} {
		instances := resources(t, c, typ)
		if len(instances) != 2000 {
			t.Fatalf("there are %d instances of %s", len(instances), typ)
		}
		for i, r := range instances {
			for _, name := range arguments {
				if got, want := textOf(t, r.Get(name)), fmt.Sprint("n", i); got != want {
					t.Fatalf("%s.%s is %s, want %s", r.Address, name, got, want)
				}
			}
		}
	}
}

func TestAnExpressionThatUsesABoundNameIsNotShared(t *testing.T) {
	for _, expression := range []string{
		`[for x in ["a", "b"] : lower(x)]`,
		`[for x in ["a", "b"] : keys({ (x) = 1 })[0]]`,
		`[for x in ["a", "b"] : keys({ "${x}" = 1 })[0]]`,
		`[for x in ["a", "b"] : [for x in [x] : x][0]]`,
		`[for x in ["a", "b"] : [for y in ["a", "b"] : y if y == x][0]]`,
		`[for x in ["a", "b"] : lower("%{ for y in [1] }${x}%{ endfor }")]`,
		`[for i in [0, 1] : one([["a", "b"]][*][i])]`,
		`flatten([{ l = [{ n = "a" }] }, { l = [{ n = "b" }] }][*].l[*].n)`,
	} {
		if got := textOf(t, evaluate(t, "jsonencode("+expression+")", "", eval.Options{})); got != `["a","b"]` {
			t.Errorf("%s is %s", expression, got)
		}
	}
}
