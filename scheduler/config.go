package scheduler

import (
	"math"
	"time"
)

// Never is a timeout that does not expire.
const Never = time.Duration(math.MaxInt64)

// Config holds every setting. Start from [ConfigFrom], which fills in the
// defaults, then set the fields that no key covers: Rack, CountCores, Pools and
// YARN.Expiry.
type Config struct {
	// Rack maps a host to its rack. If it is nil or returns "", the host has none.
	Rack func(host string) string
	// CountCores makes the registration gate count cores, not executors (R2).
	CountCores bool
	// Pools are the FAIR pools; see [ParsePools].
	Pools []Pool

	// Tuned is heddle.policy=tuned, which adds W1 to W6, W10 and W14.
	Tuned bool
	// SkewThreshold is the most input that a partition can have and never be cut (W10).
	SkewThreshold int64

	Mode          Mode
	Executors     int // the target at the start (A1)
	ExecutorCores int
	TaskCPUs      int

	MinRegisteredRatio  float64
	MaxRegistrationWait time.Duration
	ReviveInterval      time.Duration
	// ExecutorTimeout bounds an executor's silence, and its time to register.
	ExecutorTimeout time.Duration

	MaxTaskSize            int64
	MaxResultSize          int64 // 0 means no limit
	MaxTaskFailures        int
	MaxConsecutiveAttempts int
	MaxStageAttempts       int
	ExceptionPrintInterval time.Duration

	ShuffleService         bool
	UnregisterOutputOnHost bool

	Locality    LocalityConfig
	Speculation SpeculationConfig
	Exclusion   ExclusionConfig
	Allocation  AllocationConfig
	YARN        YARNConfig
}

// LocalityConfig tunes delay scheduling (rules L).
type LocalityConfig struct {
	ProcessWait, NodeWait, RackWait time.Duration
	LegacyReset                     bool
	Reducers                        bool // reducers prefer the hosts of their input
}

// SpeculationConfig tunes speculative copies (rules S).
type SpeculationConfig struct {
	Enabled           bool
	Interval          time.Duration
	Quantile          float64
	Multiplier        float64
	MinRuntime        time.Duration
	DurationThreshold time.Duration // Never if unset
	Efficiency        bool
	RateMultiplier    float64
	LongRunFactor     float64
}

// ExclusionConfig tunes the avoidance of failing executors and hosts (rules X).
type ExclusionConfig struct {
	TaskAndStage bool
	Application  bool
	Timeout      time.Duration

	TaskFailuresPerExecutor     int
	TaskExecutorsPerHost        int
	StageTasksPerExecutor       int
	StageExecutorsPerHost       int
	ApplicationTasksPerExecutor int
	ApplicationExecutorsPerHost int

	OnFetchFailure       bool
	KillExecutors        bool
	UnschedulableTimeout time.Duration
}

// AllocationConfig tunes dynamic allocation (rules A).
type AllocationConfig struct {
	Dynamic                 bool
	Min, Max                int
	Ratio                   float64
	BacklogTimeout          time.Duration
	SustainedBacklogTimeout time.Duration
	IdleTimeout             time.Duration
	LearnIdleTimeout        bool // W2: IdleTimeout is only the most
	CachedIdleTimeout       time.Duration
	ShuffleTracking         bool
	ShuffleTimeout          time.Duration
}

// YARNConfig tunes the negotiation for containers (rules Y).
type YARNConfig struct {
	HeartbeatInterval time.Duration
	InitialInterval   time.Duration
	// Expiry is how long YARN tolerates a silent ApplicationMaster; 0 if unknown.
	Expiry              time.Duration
	MaxExecutorFailures int
	FailureValidity     time.Duration
	LaunchExclusion     bool
	ExcludedHosts       []string
}

// Mode is the order in which task sets get free slots (rules F).
type Mode uint8

// The scheduling modes.
const (
	FIFO Mode = iota
	Fair
)

// Pool is a share of the application's slots under [Fair].
type Pool struct {
	Name     string
	Mode     Mode // among the pool's own task sets
	MinShare int
	Weight   int
	MaxShare int // W14: the most slots that it may fill; 0 means all
}
