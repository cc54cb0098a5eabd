package metrics

import (
	"cmp"
	"math"
	"slices"
)

// A value is counted in the bin of its first 8 significant bits. That is exact
// for whole numbers up to 256, within 0.8% for any other, and takes at most 128
// bins for each doubling.
const droppedBits = 52 - 7

// Summary describes the samples of a period, none of which is negative.
type Summary struct {
	Count         int64
	Sum, Min, Max float64
	bins          []bin // by rising key
}

type bin struct {
	key   uint32
	count int64
}

// add counts a sample, and returns how many bins that added.
func (s *Summary) add(value float64) int {
	s.include(1, value, value, value)
	return s.count(bin{uint32(math.Float64bits(value) >> droppedBits), 1})
}

func (s *Summary) merge(other *Summary) {
	s.include(other.Count, other.Sum, other.Min, other.Max)
	for _, b := range other.bins {
		s.count(b)
	}
}

func (s *Summary) include(count int64, sum, low, high float64) {
	if s.Count == 0 || low < s.Min {
		s.Min = low
	}
	s.Count, s.Sum, s.Max = s.Count+count, s.Sum+sum, max(s.Max, high)
}

func (s *Summary) count(b bin) (added int) {
	i, found := slices.BinarySearchFunc(s.bins, b.key, func(b bin, key uint32) int { return cmp.Compare(b.key, key) })
	if found {
		s.bins[i].count += b.count
		return 0
	}
	s.bins = slices.Insert(s.bins, i, b)
	return 1
}

// Percentile returns the smallest sample that p percent of the samples do not
// exceed, or up to 0.8% less.
func (s *Summary) Percentile(p float64) float64 {
	rank := int64(math.Ceil(p * float64(s.Count) / 100))
	if rank < s.Count {
		for _, b := range s.bins {
			rank -= b.count
			if rank <= 0 {
				return max(s.Min, math.Float64frombits(uint64(b.key)<<droppedBits))
			}
		}
	}
	return s.Max
}
