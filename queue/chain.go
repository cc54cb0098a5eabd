package queue

// A message can be in two chains at once: its queue's and its FIFO group's.
const (
	inQueue = iota
	inGroup
	chains
)

// chain is a list of messages in the order of their arrival, linked through the
// messages themselves.
type chain struct{ oldest, newest *message }

type link struct{ older, newer *message }

func (c *chain) push(m *message, in int) {
	m.links[in] = link{older: c.newest}
	if c.newest != nil {
		c.newest.links[in].newer = m
	} else {
		c.oldest = m
	}
	c.newest = m
}

func (c *chain) remove(m *message, in int) {
	l := m.links[in]
	if l.older != nil {
		l.older.links[in].newer = l.newer
	} else {
		c.oldest = l.newer
	}
	if l.newer != nil {
		l.newer.links[in].older = l.older
	} else {
		c.newest = l.older
	}
	m.links[in] = link{}
}
