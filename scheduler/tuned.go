package scheduler

import "time"

// tuning is what the tuned policy learns about an application as it runs.
//
// The policy replaces fixed waits and thresholds with estimates of what each
// choice costs. Its rules have a file each:
//
//	W1   patience.go    W4   packing.go      W10  lanes.go, skew.go
//	W2   sizing.go      W5   stragglers.go   W14  shares.go
//	W3   handover.go    W6   stranded.go
type tuning struct {
	// history holds the last finished stage of each name, so that a step which
	// runs again is known before its first task ends.
	history map[string]tally
	// transfer is the extra time that reading took, for RackLocal and Any.
	transfer  [Any + 1]tally
	nextOffer time.Duration // when a set that refused a slot will next give way

	startups  tally         // from a container's grant to its registration
	grantWait time.Duration // from the last request to its first grant
	askedAt   time.Duration // Never unless that is being measured

	idleFrom time.Duration // when the executor last released for idleness fell idle, or Never
	lull     time.Duration // the last idle spell that turned out to be too short for that
}

func newTuning() tuning {
	t := tuning{history: map[string]tally{}, nextOffer: Never, askedAt: Never, idleFrom: Never}
	// A gigabit network is assumed until measurements outweigh it.
	const gib = 1 << 30
	t.transfer[RackLocal] = tally{time: 5 * time.Second, bytes: gib}
	t.transfer[Any] = tally{time: 10 * time.Second, bytes: gib}
	return t
}
