package explore

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
)

// maxPermuted is the most messages that are run cleanly in every order.
const maxPermuted = 4

// cleanOrders yields the orders in which a clean run might leave the same state as t. With
// many messages there are too many to try them all, so these follow what t did.
func cleanOrders(base, t *Trial) iter.Seq[[][]string] {
	return func(yield func([][]string) bool) {
		firstStart := t.order(func(m *message) *delivery { return m.deliveries[0] })
		firstSuccess := t.order((*message).firstSuccess)
		last := t.order(func(m *message) *delivery { return m.deliveries[len(m.deliveries)-1] })
		orders := [][][]string{firstSuccess, last, firstStart, oneByOne(firstSuccess), oneByOne(last), oneByOne(firstStart)}
		orders = append(orders, writeOrder(base, t))
		for _, d := range t.deliveries {
			if messages := d.messages(); d.second && messages[0] != d.partner.messages()[0] {
				orders = append(orders, swapped(firstStart, messages[0].name, d.partner.messages()[0].name))
			} else if d.disturbed {
				// The first messages of a batch may have had their effect before the batch failed.
				for done := 1; done < len(messages); done++ {
					orders = append(orders, t.order(func(m *message) *delivery {
						if slices.Contains(messages[:done], m) {
							return d
						}
						return m.firstSuccess()
					}))
				}
			}
		}
		for _, order := range slices.Concat(orders, base.permutations()) {
			if !yield(order) {
				return
			}
		}
	}
}

// writeOrder returns the messages one by one, in the order of their first writes in t. A handler
// may take those of a batch in any order, or all at once. A write is taken to be for the one message
// that made the same request in the clean run, or else wrote to the same keys.
func writeOrder(base, t *Trial) (order [][]string) {
	owners := map[string]string{} // "" for a write that several messages make
	for _, d := range base.deliveries {
		for _, c := range d.calls {
			for _, write := range []string{c.fingerprint, fmt.Sprint(c.Action, c.Accesses)} {
				if owner, seen := owners[write]; d.batch == nil || seen && owner != d.batch.messages[0].name {
					owners[write] = ""
				} else {
					owners[write] = d.batch.messages[0].name
				}
			}
		}
	}
	var names []string
	for _, c := range t.writes {
		names = append(names, cmp.Or(owners[c.fingerprint], owners[fmt.Sprint(c.Action, c.Accesses)]))
	}
	placed := map[string]bool{"": true}
	for _, name := range append(names, t.delivered()...) {
		if !placed[name] {
			placed[name], order = true, append(order, []string{name})
		}
	}
	return order
}

// firstSuccess returns the delivery in which a message first succeeded, or else its last.
func (m *message) firstSuccess() *delivery {
	i := slices.IndexFunc(m.deliveries, func(d *delivery) bool { return d.err == "" && !d.failed[m] })
	if i < 0 {
		i = len(m.deliveries) - 1
	}
	return m.deliveries[i]
}

// order returns the run's batches, with each message only in the delivery that is chosen for it.
func (t *Trial) order(choose func(*message) *delivery) (batches [][]string) {
	for _, d := range t.deliveries {
		var batch []string
		for _, m := range d.messages() {
			if choose(m) == d {
				batch = append(batch, m.name)
			}
		}
		if batch != nil {
			batches = append(batches, batch)
		}
	}
	return batches
}

func oneByOne(batches [][]string) [][]string {
	return slices.Collect(slices.Chunk(slices.Concat(batches...), 1))
}

func swapped(batches [][]string, a, b string) [][]string {
	order := oneByOne(batches)
	for _, batch := range order {
		switch batch[0] {
		case a:
			batch[0] = b
		case b:
			batch[0] = a
		}
	}
	return order
}

// delivered returns the names of the messages that reached a function, in the order of their success.
func (t *Trial) delivered() []string { return slices.Concat(t.order((*message).firstSuccess)...) }

// permutations returns every order of the messages if there are only a few. Otherwise it
// returns every order of the messages of each queue that has only a few.
func (t *Trial) permutations() (orders [][][]string) {
	all := t.delivered()
	if len(all) <= maxPermuted {
		for _, order := range t.permute(all) {
			orders = append(orders, oneByOne([][]string{order}))
		}
		return orders
	}
	var queues []string
	for _, name := range all {
		if queue := t.byName[name].queue; !slices.Contains(queues, queue) {
			queues = append(queues, queue)
		}
	}
	for _, queue := range queues {
		inQueue := func(name string) bool { return t.byName[name].queue == queue }
		own := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !inQueue(name) })
		if len(own) > maxPermuted {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(all), inQueue)
		before := slices.IndexFunc(all, inQueue)
		for _, order := range t.permute(own) {
			orders = append(orders, oneByOne([][]string{others[:before], order, others[before:]}))
		}
	}
	return orders
}

// permute returns the orders of some messages that keep each FIFO group in its order.
func (t *Trial) permute(names []string) (orders [][]string) {
	if len(names) <= 1 {
		return [][]string{names}
	}
	for i, first := range names {
		if slices.ContainsFunc(names[:i], func(earlier string) bool { return t.byName[earlier].sameGroup(t.byName[first]) }) {
			continue
		}
		for _, rest := range t.permute(slices.Concat(names[:i], names[i+1:])) {
			orders = append(orders, append([]string{first}, rest...))
		}
	}
	return orders
}

// orderMayExplain reports whether t may have left the state of a clean order that was not tried.
// That is so if the orders that were tried leave different states, unless t also differs in
// something on which all of them agree, such as a total or the members of a list.
func (s *search) orderMayExplain(t *Trial) bool {
	if len(s.base.delivered()) <= maxPermuted || t.own != nil && t.onlyRedelivers() || len(s.masks.reusedKeys(t)) > 0 ||
		!slices.ContainsFunc(s.clean, func(clean *Trial) bool { return len(s.masks.compare(s.base, clean).differences) > 0 }) {
		return false
	}
	agreed := s.masks.summarize(s.base)
	for _, clean := range s.clean {
		summary := s.masks.summarize(clean)
		maps.DeleteFunc(agreed, func(path string, texts []string) bool { return !slices.Equal(texts, summary[path]) })
	}
	found := s.masks.summarize(t)
	for path, texts := range agreed {
		if !slices.Equal(texts, found[path]) {
			return false
		}
	}
	return true
}

// summarize returns the sorted texts that a run has at each path, whichever item, object or
// position in a list each is in.
func (m masks) summarize(t *Trial) map[string][]string {
	summary := map[string][]string{}
	var add func(path string, v value)
	add = func(path string, v value) {
		if v.shape == scalar {
			summary[path] = append(summary[path], v.text)
		}
		for _, child := range v.members {
			add(join(path, child.name), child.value)
		}
	}
	seen := map[string]bool{}
	for _, f := range m.apply(t.facts) {
		if text := f.String() + f.describe(); !f.holdsMessages() || !seen[text] {
			seen[text] = true
			add("keys of "+f.String(), f.key)
			add(f.String(), f.body)
		}
	}
	for _, message := range t.byName {
		if message.number != 0 {
			add("fates", scalarOf(string(message.fate)))
		}
	}
	if t.own != nil {
		add(OwnState, fromWords(t.own.text))
	}
	for _, texts := range summary {
		slices.Sort(texts)
	}
	return summary
}

func (m *message) sameGroup(other *message) bool {
	return m.group != "" && m.group == other.group && m.queue == other.queue
}
