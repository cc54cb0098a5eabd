package eval

const (
	maxExpanded = 32 << 20 // bytes, counting a value each time that it is copied
	nodeSize    = 16       // what a value or an expression counts for, beside its text
	maxNesting  = 200      // of brackets in a file, and of calls of modules
	maxDepth    = 5000     // of expressions, through the values that they refer to
	maxExponent = 1024     // of a number, in bits
)

// budget bounds the time and memory that a configuration can take.
type budget struct{ spent int }

// spend counts some values and bytes of text. It returns a failure once the
// budget is used up, and otherwise nil.
func (b *budget) spend(at Position, values, bytes int) *Value {
	b.spent = min(b.spent+min(values, maxExpanded)*nodeSize+min(bytes, maxExpanded), maxExpanded)
	if b.spent == maxExpanded {
		return tooLarge(at)
	}
	return nil
}

func tooLarge(at Position) *Value {
	return fatal(at, "the configuration expands to more than %d MiB; make its counts or its values smaller, or load a part of it as a root of its own", maxExpanded>>20)
}
