package explore

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/base/prose"
)

// comparison is how a run differs from one clean run.
type comparison struct {
	differences []Difference
	resent      []place // got a message more often than in the clean run
	// spent says that a message was dead-lettered only because the disturbance used its last
	// receive. Its work is then unfinished, so nothing else is compared.
	spent bool
}

// maxShown is how much of a value a difference shows.
const maxShown = 300

// excerpts shortens two texts, and keeps the place where they first differ.
func excerpts(a, b string) (string, string) {
	const context = maxShown / 3
	x, y := []rune(a), []rune(b)
	same := 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	if same > 2*context && max(len(x), len(y)) > maxShown {
		start := string(x[:context]) + " … " // which usually has the key
		a, b = start+string(x[same-context/2:]), start+string(y[same-context/2:])
	}
	return plain.Line(a, maxShown), plain.Line(b, maxShown)
}

func (m masks) compare(clean, t *Trial) (c comparison) {
	c.compareFates(clean, t)
	if c.spent {
		return comparison{spent: true}
	}
	c.compareFacts(m.apply(clean.facts), m.apply(t.facts))
	if t.own != nil && t.Shift == 0 && !reflect.DeepEqual(clean.own.value, t.own.value) {
		kind := changeOf(value{}, fromWords(clean.own.text), fromWords(t.own.text), "", map[string]bool{})
		c.differences = append(c.differences, Difference{Where: OwnState, Expected: clean.own.text, Found: t.own.text, kind: kind})
	}
	return c
}

// fromWords makes a value of the text of a user's state, so that its numbers can be compared.
func fromWords(text string) value {
	return listOf(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" []{}:", r) }), scalarOf)
}

func (c *comparison) compareFates(clean, t *Trial) {
	// A message that has no number may have another name in each run. It must succeed if all like it do
	// in the clean run: those with its digest or, if there are none, those of its queue.
	queueFails, digestFails := map[string]bool{}, map[string]bool{}
	for name, m := range clean.byName {
		if m.number == 0 {
			queueFails[m.queue] = queueFails[m.queue] || m.fate != deleted
			digestFails[withoutCount(name)] = digestFails[withoutCount(name)] || m.fate != deleted
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.byName)) {
		m, expected := t.byName[name], deleted
		if same := clean.byName[name]; same != nil && m.number != 0 {
			expected = same.fate
		}
		failsAnyway, known := digestFails[withoutCount(name)]
		if !known {
			failsAnyway = queueFails[m.queue]
		}
		difference := Difference{Where: m.String(), Expected: m.describeFate(expected), Found: m.describeFate(m.fate), kind: Stuck, place: m.queue}
		switch n := len(m.deliveries); {
		case m.fate == expected, m.number == 0 && failsAnyway:
		case m.fate == deleted:
			difference.kind = Lost
			c.differences = append(c.differences, difference)
		case n > 0 && m.deliveries[n-1].disturbed:
			c.spent = true
		default:
			c.differences = append(c.differences, difference)
		}
	}
}

// slot is the facts of one place that have the same key, once that is masked.
type slot struct {
	place
	key string
}

func (c *comparison) compareFacts(expected, found []fact) {
	var slots []slot
	bySlot := map[slot]*[2][]fact{}
	for side, facts := range [][]fact{expected, found} {
		for _, f := range facts {
			s := slot{f.place, f.key.String()}
			if bySlot[s] == nil {
				slots, bySlot[s] = append(slots, s), new([2][]fact)
			}
			bySlot[s][side] = append(bySlot[s][side], f)
		}
	}
	for _, s := range slots {
		c.compareSlot(s.place, bySlot[s][0], bySlot[s][1])
	}
}

func (c *comparison) compareSlot(p place, expected, found []fact) {
	want, got := countFacts(expected), countFacts(found)
	var missing, extra []fact
	for text, w := range want {
		if got[text].n < w.n {
			missing = append(missing, w.fact)
		}
	}
	for text, g := range got {
		switch {
		case g.n <= want[text].n:
		case p.holdsMessages() && want[text].n > 0:
			c.resent = append(c.resent, p)
		default:
			extra = append(extra, g.fact)
		}
	}
	for _, facts := range [][]fact{missing, extra} {
		slices.SortFunc(facts, func(a, b fact) int { return cmp.Compare(a.describe(), b.describe()) })
	}
	add := func(kind Kind, expected, found string, counters map[string]bool) {
		expected, found = excerpts(expected, found)
		c.differences = append(c.differences, Difference{Where: p.String(), Expected: expected, Found: found, kind: kind, place: p.name, counters: counters})
	}
	if len(missing) == 1 && len(extra) == 1 && len(expected) == len(found) {
		counters := map[string]bool{}
		kind := changeOf(missing[0].before, missing[0].body, extra[0].body, p.name, counters)
		add(kind, missing[0].describe(), extra[0].describe(), counters)
		return
	}
	for _, f := range slices.Concat(missing, extra) {
		text := f.describe()
		kind := Repeated
		if got[text].n < want[text].n {
			kind = Lost
		}
		add(kind, times(text, want[text].n), times(text, got[text].n), nil)
	}
}

type countedFact struct {
	fact
	n int
}

func countFacts(facts []fact) map[string]countedFact {
	counts := map[string]countedFact{}
	for _, f := range facts {
		text := f.describe()
		counts[text] = countedFact{f, counts[text].n + 1}
	}
	return counts
}

func times(text string, n int) string {
	switch n {
	case 0:
		return "none"
	case 1:
		return "once: " + text
	}
	return prose.Count(n, "time") + ": " + text
}

// changeOf guesses from a value's change whether an effect was repeated or lost. It adds to
// paths each field that differs, and whether that is a whole number that has gone up.
func changeOf(before, expected, found value, path string, paths map[string]bool) Kind {
	if expected.String() == found.String() {
		return ""
	}
	if expected.shape == found.shape && (found.shape == object || found.shape == list && len(expected.members) == len(found.members)) {
		var kinds []Kind
		for i, m := range expected.members {
			other := found.get(m.name)
			if found.shape == list {
				other = found.members[i].value
			}
			kinds = append(kinds, changeOf(before.get(m.name), m.value, other, join(path, m.name), paths))
		}
		for _, m := range found.members {
			if found.shape == object && expected.get(m.name).shape == absent {
				paths[join(path, m.name)] = false
			}
		}
		return cmp.Or(firstOf(kinds, Repeated, Lost), Overwritten)
	}
	start, _ := strconv.ParseFloat(before.text, 64) // a number that is absent counts from zero
	want, errWant := strconv.ParseFloat(expected.text, 64)
	got, errGot := strconv.ParseFloat(found.text, 64)
	numbers := errWant == nil && errGot == nil
	paths[path] = numbers && got > want && got-want <= 2 && got == math.Trunc(got)
	switch {
	case numbers && math.Abs(got-start) > math.Abs(want-start), len(found.members) > len(expected.members):
		return Repeated
	case numbers, found.shape == absent, len(found.members) < len(expected.members):
		return Lost
	}
	return Overwritten
}

// firstOf returns the first of the preferred kinds that is among kinds, or "".
func firstOf(kinds []Kind, preferred ...Kind) Kind {
	for _, kind := range preferred {
		if slices.Contains(kinds, kind) {
			return kind
		}
	}
	return ""
}

// reusedKeys returns the calls to stubs that had the idempotency key of another request.
func (m masks) reusedKeys(t *Trial) (differences []Difference) {
	for _, pair := range t.outbound.reused {
		// A timestamp is not masked here, since the host would see that the requests differ.
		calls := masks{ignored: m.ignored}.apply(pair[:])
		if len(calls) == 2 && calls[0].describe() != calls[1].describe() {
			first, second := excerpts(calls[0].describe(), calls[1].describe())
			differences = append(differences, Difference{
				Where: fmt.Sprint(calls[0].place, " with one Idempotency-Key"), Expected: first, Found: second,
				kind: Repeated, place: calls[0].name, reusedKey: true,
			})
		}
	}
	return differences
}

// kindOf names the violation that a run's differences add up to.
func kindOf(t *Trial, differences []Difference) Kind {
	var kinds []Kind
	for _, d := range differences {
		kinds = append(kinds, d.kind)
	}
	kind := firstOf(kinds, Stuck, Lost, Repeated, Overwritten)
	interrupted := slices.ContainsFunc(t.schedule.moves, func(m move) bool {
		return slices.Contains([]moveKind{dieBefore, dieAfter, failCall, loseReply}, m.kind)
	})
	switch {
	case kind == Lost && t.schedule.races():
		return Overwritten
	case kind == Overwritten && interrupted && !t.brokeOrder(): // An item was left half done.
		return Lost
	}
	return kind
}

// brokeOrder reports whether a message of a FIFO group succeeded in a batch in which an earlier one failed.
func (t *Trial) brokeOrder() bool {
	for _, d := range t.deliveries {
		for i, m := range d.messages() {
			if d.failed[m] && slices.ContainsFunc(d.messages()[i+1:], func(later *message) bool { return m.sameGroup(later) && !d.failed[later] }) {
				return true
			}
		}
	}
	return false
}

// counterPaths returns the fields that differ, if all of them look like counters of writes.
func counterPaths(differences []Difference) []string {
	paths := map[string]bool{}
	for _, d := range differences {
		if len(d.counters) == 0 || slices.Contains(slices.Collect(maps.Values(d.counters)), false) {
			return nil
		}
		maps.Copy(paths, d.counters)
	}
	return slices.Sorted(maps.Keys(paths))
}
