package pattern

import (
	"cmp"
	"slices"
)

// Arrays are matched as in aws/event-ruler, EventBridge's matcher. It takes a
// pattern's keys in sorted order. The first that matches a value in an element of
// an array confines all later keys to that element. "exists": false matches no
// value, so it confines nothing, and it looks in every element of an array that
// no earlier key has confined it to.

// Match reports whether document is a JSON object that matches a pattern.
func (s *Set) Match(document []byte) bool { return s.match(document, nil) }

// MatchRecord is Match for one record of an SQS event. A body that holds a JSON
// object or array is matched as JSON, and any other as plain text. As on AWS, a
// pattern for one form never matches the other.
func (s *Set) MatchRecord(record []byte) bool { return s.match(record, s.root.children["body"]) }

func (s *Set) match(document []byte, body *path) bool {
	if len(s.patterns) == 0 {
		return true
	}
	o, ok := readObject(document, s.root)
	if !ok {
		return false
	}
	if body != nil {
		if v := o.find(body); v != nil {
			v.parseBody()
		}
	}
	return s.matchAny(&scope{object: o})
}

func (s *Set) matchAny(whole *scope) bool {
	return slices.ContainsFunc(s.patterns, func(r *rule) bool {
		_, ok := r.match(whole, whole, noKey)
		return ok
	})
}

// part is one of a rule's fields, or else the branches of one of its $or lists.
type part struct {
	field    *fieldRule
	branches []*rule
	key      string // the first of its keys
	absence  bool   // it contains an "exists": false
}

// noKey sorts after every key, since keys are valid UTF-8.
const noKey = "\xff"

// arrange builds and sorts the parts of r and of its nested rules. It returns their first
// key, and whether any part tests for absence. Such parts go last, because they depend
// on what the others matched.
func (r *rule) arrange() (key string, absence bool) {
	for _, f := range r.fields {
		p := part{field: f, key: f.at.name}
		if f.nested != nil {
			_, p.absence = f.nested.arrange()
		}
		if f.leaves == nil {
			p.key += "." // keys sort by their whole dotted paths
		} else if f.leaves.absent {
			p.absence = true
		}
		r.parts = append(r.parts, p)
	}
	for _, branches := range r.choices {
		p := part{branches: branches, key: noKey}
		for _, branch := range branches {
			key, absence := branch.arrange()
			p.key, p.absence = min(p.key, key), p.absence || absence
		}
		r.parts = append(r.parts, p)
	}
	slices.SortStableFunc(r.parts, func(a, b part) int {
		switch {
		case a.absence == b.absence:
			return cmp.Compare(a.key, b.key)
		case a.absence:
			return 1
		}
		return -1
	})
	key = noKey
	for _, p := range r.parts {
		key, absence = min(key, p.key), absence || p.absence
	}
	return key, absence
}

// scope is an object within which "exists": false looks for its field.
type scope struct {
	object  object
	present map[int]bool // the ids of the paths that have a leaf; nil until it is needed
}

func (s *scope) has(at *path) bool {
	if s.present == nil {
		s.present = map[int]bool{}
		s.collect(s.object)
	}
	return s.present[at.id]
}

func (s *scope) collect(o object) {
	for _, v := range o {
		if len(v.leaves) > 0 {
			s.present[v.at.id] = true
		}
		for _, inner := range v.objects {
			s.collect(inner)
		}
	}
}

// match reports whether r matches the object here. first is the first key that
// has matched a value in that object, and is returned updated. Keys after it are
// confined to here, and keys before it only to outer.
func (r *rule) match(here, outer *scope, first string) (_ string, ok bool) {
	for i := range r.parts {
		p := &r.parts[i]
		if p.field == nil {
			if first, ok = p.matchBranches(here, outer, first); !ok {
				return noKey, false
			}
			continue
		}
		within := outer
		if first < p.key {
			within = here
		}
		ok, byValue := p.field.match(here.object.find(p.field.at), within)
		if !ok {
			return noKey, false
		}
		if byValue {
			first = min(first, p.key)
		}
	}
	return first, true
}

// matchBranches is match for a $or. It takes the branch that confines the most keys.
func (p *part) matchBranches(here, outer *scope, first string) (best string, ok bool) {
	best = noKey
	for _, branch := range p.branches {
		if key, matched := branch.match(here, outer, first); matched {
			best, ok = min(best, key), true
		}
		if best <= p.key {
			break // no other branch can do better
		}
	}
	return best, ok
}

// match reports whether f matches v, and whether it matched a value there
// rather than only the absence of one.
func (f *fieldRule) match(v *value, within *scope) (ok, byValue bool) {
	if v == nil {
		v = &value{}
	}
	if f.leaves != nil {
		byValue = len(v.leaves) > 0
		if v.form == jsonBody || !f.leaves.match(v.leaves) || !byValue && within.has(f.at) {
			return false, false
		}
	}
	if f.nested == nil {
		return true, byValue
	}
	if v.form == textBody {
		return false, false
	}
	objects := v.objects
	if len(objects) == 0 {
		objects = []object{nil} // "exists": false holds when the parent is missing too
	}
	for _, o := range objects {
		first, matched := f.nested.match(&scope{object: o}, within, noKey)
		if first != noKey {
			return true, true
		}
		ok = ok || matched
	}
	return ok, ok && byValue
}
