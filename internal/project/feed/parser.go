package feed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/queue"
)

// parser finds the messages in the pieces of a text.
type parser struct {
	messages parts
	summary
	dropEmpties bool
	err         error // from keeping a message

	// The piece that is being read. Its latest message waits, since it has a Record
	// only if the piece has others.
	line, records int
	latest        intake.Message
	latestFormat  format

	seen    map[string]uint64 // by saved id, a hash of the first message that had it
	empties int               // pieces that look like a tool's empty list
	repeats int               // messages that were saved more than once
	shared  int               // messages with the id of a different one
	badIDs  int               // messages with an id that a queue does not take
	partial bool              // peek stopped at its limit
	bare    bool              // receive-message was not asked for attributes
}

func (p *parser) parse(l layout) error {
	p.seen = map[string]uint64{}
	for line, piece := range l.pieces {
		p.line, p.records = line, 0
		if err := p.addPiece(l.format, piece); err != nil {
			return fmt.Errorf("message %d of the JSON at line %d: %w", p.records+1, line, err)
		}
		if p.records > 1 {
			p.latest.Record = p.records
		}
		if p.records > 0 {
			p.keepLatest()
		}
		if p.err != nil {
			return p.err
		}
	}
	if p.messages.count == 1 && p.counts[l.format] == 1 && emptyList.MatchString(p.latest.Body) {
		return errors.New("its list of messages is empty; to send the file itself as a message, give --whole")
	}
	p.addNotes(l)
	return nil
}

var (
	emptyList  = regexp.MustCompile(`^\{\s*("(Records|Entries|Messages)"|"now":\s*"[^"]*",\s*"messages")\s*:\s*\[\s*\]\s*\}$`)
	emptyValue = regexp.MustCompile(`^(\{\s*\}|\[\]|null)$`)
)

// addPiece adds the messages of one line or JSON value.
func (p *parser) addPiece(format format, piece jsontext.Value) error {
	if piece[0] == '[' && bytes.IndexByte(piece, '\n') >= 0 {
		return p.addArray(itemsOf(piece))
	}
	if mayBeSaved(piece) && piece.IsValid(anyJSON) {
		if saved, err := p.addSaved(piece); saved {
			return err
		}
	}
	if emptyList.Match(piece) || emptyValue.Match(piece) {
		p.empties++
		if p.dropEmpties {
			return nil
		}
	}
	p.add(format, intake.Message{Body: string(piece)})
	return nil
}

func (p *parser) addArray(elements []jsontext.Value) error {
	if saved, err := p.addUnwrapped(elements); saved {
		return err
	}
	for _, element := range elements {
		if element.Kind() == '{' && mayBeSaved(element) {
			if saved, err := p.addSaved(element); err != nil {
				return err
			} else if saved {
				continue
			}
		}
		var body savedText
		if err := body.UnmarshalJSON(element); err != nil {
			return err
		}
		p.add(arrayElements, intake.Message{Body: string(body)})
	}
	return nil
}

// add takes the next message of the piece.
func (p *parser) add(format format, m intake.Message) {
	if p.records > 0 {
		p.latest.Record = p.records
		p.keepLatest()
	}
	m.Line = p.line
	p.latest, p.latestFormat, p.records = m, format, p.records+1
}

var hashSeed = maphash.MakeSeed()

// keepLatest keeps the latest message, unless it repeats an earlier one. Receiving
// in a loop returns a message again once its visibility timeout ends, and a log
// has it once for each attempt. An id that an event's author used twice is dropped instead.
func (p *parser) keepLatest() {
	m := p.latest
	if m.ID != "" {
		hash := maphash.Comparable(hashSeed, [...]string{m.Body, m.Group, fmt.Sprint(m.Attributes)})
		switch first, seen := p.seen[m.ID]; {
		case seen && first == hash:
			p.repeats++
			return
		case seen:
			p.shared, m.ID = p.shared+1, ""
		case queue.CheckMessageID(m.ID) != nil:
			p.badIDs, m.ID = p.badIDs+1, ""
		default:
			p.seen[m.ID] = hash
		}
	}
	p.counts[p.latestFormat]++
	p.err = cmp.Or(p.err, p.messages.add(m))
}

// addNotes adds a note wherever the user may have meant the file to be read differently.
func (p *parser) addNotes(l layout) {
	note := func(format string, args ...any) { p.notes = append(p.notes, fmt.Sprintf(format, args...)) }
	switch {
	case l.format != plainLines:
	case l.notJSON == 1 && l.bracketed > 0:
		note("line %d is not a JSON object or array", l.firstNotJSON)
	case l.notJSON > 1 && l.bracketed > 0:
		note("%s are not a JSON object or array, first line %d", prose.Count(l.notJSON, "line"), l.firstNotJSON)
	case p.messages.count == 1 && p.counts[plainLines] == 1 && p.latest.Body[0] == '[':
		note("it is an array on one line, whose elements jq -c '.[]' would send apart")
	}
	if p.repeats > 0 {
		note("left out %s of an earlier message", prose.Count(p.repeats, "repeat"))
	}
	if p.shared > 0 {
		note("a new id for %s with the id of a different one", prose.Count(p.shared, "message"))
	}
	if p.badIDs > 0 {
		note("a new id for %s whose own is not up to 100 letters, digits, hyphens and underscores", prose.Count(p.badIDs, "message"))
	}
	if p.partial {
		note("peek stopped at its --limit, so the queue may have had more")
	}
	if p.bare {
		note("it has no attributes or groups, which --attribute-names All --message-attribute-names All would save")
	}
}
