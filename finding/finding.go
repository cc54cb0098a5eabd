// Package finding defines what sluice's doctor reports. A server's Findings
// method returns these types, and sluice doctor --json prints them.
//
// A test usually looks at a [Finding]'s [Code] or [Severity]:
//
//	for _, f := range server.Findings() {
//		if f.Severity == finding.Harm {
//			t.Errorf("%s: %s", f.Code, f.Summary)
//		}
//	}
package finding

// Code names a kind of finding. Scripts rely on its values, so they never change.
type Code string

// These codes come from examining settings. docs/doctor.md explains each code.
const (
	VisibilityBelowTimeout Code = "visibility-below-timeout"
	VisibilityBelowAdvice  Code = "visibility-below-advice"
	ReservedBelowMapping   Code = "reserved-below-mapping"
	MaxReceiveLow          Code = "max-receive-low"
	DLQMissing             Code = "dlq-missing"
	DLQRetentionShort      Code = "dlq-retention-short"
	RetentionBelowRetries  Code = "retention-below-retries"
	FIFOWithoutDLQ         Code = "fifo-without-dlq"
	FunctionDLQUnused      Code = "function-dlq-unused"
	CompetingMappings      Code = "competing-mappings"
	DurationNearTimeout    Code = "duration-near-timeout"
	MissingPermission      Code = "missing-permission"
	FilterNeverMatches     Code = "filter-never-matches"
	FailuresWouldBeIgnored Code = "failures-would-be-ignored"
)

// These codes come from examining what happened to messages.
const (
	DuplicateByVisibility Code = "duplicate-by-visibility"
	DuplicateAtLeastOnce  Code = "duplicate-at-least-once"
	NeverDeleted          Code = "never-deleted"
	DeletedBeforeDone     Code = "deleted-before-done"
	HealthyDeadLettered   Code = "healthy-dead-lettered"
	ThrottledToDLQ        Code = "throttled-to-dlq"
	PoisonMessage         Code = "poison-message"
	FailuresIgnored       Code = "failures-ignored"
	BadBatchResponse      Code = "bad-batch-response"
	FIFOStall             Code = "fifo-stall"
	FIFOOrderBroken       Code = "fifo-order-broken"
	FunctionTimeout       Code = "function-timeout"
	FunctionMissing       Code = "function-missing"
	InitFailed            Code = "init-failed"
	StaleHandle           Code = "stale-handle"
	ExpiredUnprocessed    Code = "expired-unprocessed"
	RecursiveLoop         Code = "recursive-loop"
	ServiceRefused        Code = "service-refused"
	CallAfterInvocation   Code = "call-after-invocation"
	CallsRepeated         Code = "calls-repeated"
	ClockAhead            Code = "clock-ahead"
	DeliveryDenied        Code = "delivery-denied"
	SendDeduplicated      Code = "send-deduplicated"
	MessageDamaged        Code = "message-damaged"
	ReportFailuresNeeded  Code = "report-failures-needed"
)

// NotExamined marks something that the doctor could not see, and so did not check.
const NotExamined Code = "not-examined"

// Severity says whether something has gone wrong, or only might.
type Severity string

// The severities, most serious first.
const (
	Harm   Severity = "harm"   // something has gone wrong
	Risk   Severity = "risk"   // a setting that will do harm
	Advice Severity = "advice" // a setting that leaves little margin, or something to check
)

// Finding is one cause of trouble in one place, however many messages it affected.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	Queue    string   `json:"queue,omitempty"`    // a name
	Function string   `json:"function,omitempty"` // a name
	Mapping  string   `json:"mapping,omitempty"`  // a UUID
	ARN      string   `json:"arn,omitempty"`      // the queue's
	// Label is the queue's name with its region, as in "orders (eu-west-1)". It is
	// set only if another queue has the same name.
	Label    string   `json:"label,omitempty"`
	Summary  string   `json:"summary"` // one sentence
	Evidence []Number `json:"evidence,omitempty"`
	// Detail quotes an error, or shows one instance. It may hold a user's text.
	Detail string `json:"detail,omitempty"`
	// Messages are the ids of the first few messages that it affected.
	Messages []string `json:"messages,omitempty"`
	Fix      Fix      `json:"fix"`
	// Position is where a project has the setting at fault, or the resource if the setting
	// is left to its default. It is zero for a setting that came from a flag or the API.
	Position Position `json:"position,omitzero"`
	// HandlerPosition is the line of the handler's source that the setting is at odds with.
	HandlerPosition Position `json:"handler_position,omitzero"`
	// LogicalIDs has the logical id of each generated name in the finding, by that name.
	LogicalIDs map[string]string `json:"logical_ids,omitempty"`
}

// Fix says what to do. A fix to the handler's code has only Text.
type Fix struct {
	Text    string `json:"text"`
	Setting string `json:"setting,omitempty"` // AWS's name for it
	Value   string `json:"value,omitempty"`
	Command string `json:"command,omitempty"` // for a POSIX shell; one command a line
	Flag    string `json:"flag,omitempty"`    // of sluice run and sluice serve
	// Edit is the setting as it is written in Language, that of the finding's Position.
	Edit     string   `json:"edit,omitempty"`
	Language Language `json:"language,omitempty"`
}

// Number is one piece of evidence.
type Number struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Unit  string  `json:"unit,omitempty"` // [Seconds], or empty for a count
}

// Seconds is the Unit of a [Number] that is a duration.
const Seconds = "seconds"
