package explore

import "testing"

func TestThePageMarksOnlyTheFieldsThatDiffer(t *testing.T) {
	for _, c := range []struct{ text, other, want string }{
		{`{balance: 21, id: "a", p2: 14}`, `{balance: 7, id: "a"}`, `{<balance: 21>, id: "a", <p2: 14>}`},
		{`2 times: POST /charges {n: 3}`, `once: POST /charges {n: 3}`, `<2 times:> POST /charges {n: 3}`},
		{`{list: [1, 1, 2]}`, `{list: [1, 2]}`, `{list: [1, <1>, 2]}`},
		{`{list: [2, 1, 3]}`, `{list: [1, 2, 3]}`, `{list: [<2>, <1>, 3]}`},
	} {
		got := ""
		for _, p := range markFields(c.text, c.other) {
			if p.Differs {
				p.Text = "<" + p.Text + ">"
			}
			got += p.Text
		}
		if got != c.want {
			t.Errorf("beside %s, got %s, want %s", c.other, got, c.want)
		}
	}
}
