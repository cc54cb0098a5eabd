package queue

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/awserr"
)

// All returns the queues of every region and account, sorted by ARN.
func (s *Service) All() []*Queue { return slices.Clone(s.sortedQueues()) }

// sortedQueues is All, but its result is shared and must not be changed. It sorts only
// after a queue has been created or deleted, and not for each page of a list.
func (s *Service) sortedQueues() []*Queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sorted == nil {
		s.sorted = slices.SortedFunc(maps.Values(s.queues), func(a, b *Queue) int { return compareARN(a, b.arn) })
	}
	return s.sorted
}

func compareARN(q *Queue, queueARN string) int { return cmp.Compare(q.arn, queueARN) }

// List is ListQueues: the queues of prefix's region and account whose names
// start with its Name, sorted.
func (s *Service) List(prefix ID) []*Queue {
	_, start := s.resolve(prefix)
	queues := s.sortedQueues()
	first, _ := slices.BinarySearchFunc(queues, start, compareARN)
	end, _ := slices.BinarySearchFunc(queues, start+"\xff", compareARN) // no ARN has this byte
	return slices.Clone(queues[first:end])
}

// Region returns the region of a queue that is named without one.
func (s *Service) Region() string { return s.options.Region }

// HasAccount reports whether an account is the service's own, or has a queue.
func (s *Service) HasAccount(account string) bool {
	return account == s.options.Account || slices.ContainsFunc(s.sortedQueues(), func(q *Queue) bool { return q.id.Account == account })
}

const maxPage = 1000

// Page applies MaxResults and NextToken to a sorted list. Without maxResults it
// returns up to 1,000 queues and no token. A token names the last queue of its
// page, so queues may come and go between calls.
func Page(queues []*Queue, maxResults *int, token string) (page []*Queue, next string, err error) {
	size := *cmp.Or(maxResults, new(maxPage))
	if size < 1 || size > maxPage {
		return nil, "", awserr.InvalidValue("MaxResults", size, "MaxResults must be an integer between 1 and 1000.")
	}
	last, err := base64.StdEncoding.DecodeString(token)
	if err != nil || token != "" && !strings.HasPrefix(string(last), "arn:") {
		return nil, "", awserr.Invalid("Invalid NextToken value.")
	}
	start, found := slices.BinarySearchFunc(queues, string(last), compareARN)
	if found {
		start++
	}
	page = queues[start:min(start+size, len(queues))]
	if maxResults != nil && start+size < len(queues) {
		next = base64.StdEncoding.EncodeToString([]byte(page[size-1].arn))
	}
	return page, next, nil
}
