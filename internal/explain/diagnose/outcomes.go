package diagnose

// outcomes groups messages by what went wrong for them. Copying them is safe.
type outcomes struct {
	byVisibility, atLeastOnce sample     // times counts duplicates
	quickest                  redelivery // the earliest redelivery in byVisibility
	shortened                 int        // how many of byVisibility a consumer made visible early

	receivedAgain sample // by a plain consumer; times counts the extra receives

	poison, suspects sample // times counts failures
	undeleted        sample // times counts receives

	// These reached the dead-letter queue.
	dead             [neverStarted + 1]sample // by failureRole; times counts failures
	deadByLocalCause [timeRejected + 1]int    // these are not in dead
	succeeded        sample
	throttled        sample // times counts the receives spent on throttling
}

// A message that is still in its queue is called poison at this many failures.
const poisonFailures = 3

func (v *outcomes) classify(m *message) {
	unexplained := min(m.duplicates, m.unexplained)
	v.atLeastOnce.add(m.id, unexplained)
	v.receivedAgain.add(m.id, m.extraReceives)
	if m.duplicates > unexplained {
		v.byVisibility.add(m.id, m.duplicates-unexplained)
		if m.redelivery.shortened {
			v.shortened++
		}
		if d := m.redelivery.interval; d > 0 && (v.quickest.interval == 0 || d < v.quickest.interval) {
			v.quickest = m.redelivery
		}
	}
	switch {
	case m.succeeded && m.deadLettered && m.unexplained == 0 && !m.strayCopy:
		v.succeeded.add(m.id, 1)
	case m.succeeded && m.deadLettered:
		v.dead[neverFailed].add(m.id, 1)
	case m.succeeded || m.filtered:
	case m.consumer.mapping == "":
		v.classifyPlain(m)
	case m.deadLettered && m.abandoned > 0 && m.abandoned >= m.failures:
		v.throttled.add(m.id, m.abandoned)
	case m.deadLettered && m.failures == 0 && m.runs.Running > 0: // it is still running, so the outcome is unknown
	default:
		v.classifyFailures(m)
	}
}

func (v *outcomes) classifyPlain(m *message) {
	if m.receives-m.unexplained > 1 || m.deadLettered {
		v.undeleted.add(m.id, m.receives)
	}
	if m.receives > poisonFailures || m.deadLettered {
		v.poison.add(m.id, m.receives)
	}
	if m.deadLettered {
		v.dead[failedItself].add(m.id, m.receives)
	}
}

func (v *outcomes) classifyFailures(m *message) {
	if m.localCause != noLocalCause && m.role != failedForAnother {
		if m.deadLettered {
			v.deadByLocalCause[m.localCause]++
		}
		return
	}
	if m.deadLettered {
		v.dead[m.role].add(m.id, max(1, m.failures))
	}
	if !m.deadLettered && !m.givenUp && m.failures < poisonFailures {
		return
	}
	switch m.role {
	case failedItself:
		v.poison.add(m.id, m.failures)
	case failedInBatch:
		v.suspects.add(m.id, m.failures)
	}
}
