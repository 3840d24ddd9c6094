package scheduler

import (
	"errors"
	"fmt"

	"github.com/heddle-yarn/heddle/conf"
)

// ConfigFrom reads the scheduling keys. Loading c has already made the checks
// of A1, A9, R3 and X9, naming each offending key and where it was set.
func ConfigFrom(c *conf.Config) (Config, error) {
	mode, err := parseMode(conf.SchedulerMode.Get(c))
	if err != nil {
		return Config{}, err
	}
	cfg := Config{
		Tuned:                  conf.Policy.Get(c) == "tuned",
		SkewThreshold:          conf.JoinSkewThreshold.Get(c),
		Mode:                   mode,
		Executors:              conf.ExecutorInstances.Get(c),
		ExecutorCores:          conf.ExecutorCores.Get(c),
		TaskCPUs:               conf.TaskCPUs.Get(c),
		MinRegisteredRatio:     conf.SchedulerMinRegisteredResourcesRatio.Get(c),
		MaxRegistrationWait:    conf.SchedulerMaxRegisteredResourcesWaitingTime.Get(c),
		ReviveInterval:         conf.SchedulerReviveInterval.Get(c),
		ExecutorTimeout:        conf.NetworkTimeout.Get(c),
		MaxTaskSize:            conf.RPCMessageMaxSize.Get(c),
		MaxResultSize:          conf.DriverMaxResultSize.Get(c),
		MaxTaskFailures:        conf.TaskMaxFailures.Get(c),
		MaxConsecutiveAttempts: conf.StageMaxConsecutiveAttempts.Get(c),
		MaxStageAttempts:       conf.StageMaxAttempts.Get(c),
		ExceptionPrintInterval: conf.LoggingExceptionPrintInterval.Get(c),
		ShuffleService:         conf.ShuffleServiceEnabled.Get(c),
		UnregisterOutputOnHost: conf.FilesFetchFailureUnRegisterOutputOnHost.Get(c),
		Locality: LocalityConfig{
			ProcessWait: conf.LocalityWaitProcess.Get(c),
			NodeWait:    conf.LocalityWaitNode.Get(c),
			RackWait:    conf.LocalityWaitRack.Get(c),
			LegacyReset: conf.LocalityWaitLegacyResetOnTaskLaunch.Get(c),
			Reducers:    conf.ShuffleReduceLocalityEnabled.Get(c),
		},
		Speculation: SpeculationConfig{
			Enabled:           conf.Speculation.Get(c),
			Interval:          conf.SpeculationInterval.Get(c),
			Quantile:          conf.SpeculationQuantile.Get(c),
			Multiplier:        conf.SpeculationMultiplier.Get(c),
			MinRuntime:        conf.SpeculationMinTaskRuntime.Get(c),
			DurationThreshold: conf.SpeculationTaskDurationThreshold.Get(c),
			Efficiency:        conf.SpeculationEfficiencyEnabled.Get(c),
			RateMultiplier:    conf.SpeculationEfficiencyProcessRateMultiplier.Get(c),
			LongRunFactor:     conf.SpeculationEfficiencyLongRunTaskFactor.Get(c),
		},
		Exclusion: ExclusionConfig{
			TaskAndStage:                conf.ExcludeOnFailureTaskAndStageEnabled.Get(c),
			Application:                 conf.ExcludeOnFailureApplicationEnabled.Get(c),
			Timeout:                     conf.ExcludeOnFailureTimeout.Get(c),
			TaskFailuresPerExecutor:     conf.ExcludeOnFailureTaskMaxTaskAttemptsPerExecutor.Get(c),
			TaskExecutorsPerHost:        conf.ExcludeOnFailureTaskMaxTaskAttemptsPerNode.Get(c),
			StageTasksPerExecutor:       conf.ExcludeOnFailureStageMaxFailedTasksPerExecutor.Get(c),
			StageExecutorsPerHost:       conf.ExcludeOnFailureStageMaxFailedExecutorsPerNode.Get(c),
			ApplicationTasksPerExecutor: conf.ExcludeOnFailureApplicationMaxFailedTasksPerExecutor.Get(c),
			ApplicationExecutorsPerHost: conf.ExcludeOnFailureApplicationMaxFailedExecutorsPerNode.Get(c),
			OnFetchFailure:              conf.ExcludeOnFailureApplicationFetchFailureEnabled.Get(c),
			KillExecutors:               conf.ExcludeOnFailureKillExcludedExecutors.Get(c),
			UnschedulableTimeout:        conf.SchedulerExcludeOnFailureUnschedulableTaskSetTimeout.Get(c),
		},
		Allocation: AllocationConfig{
			Dynamic:                 conf.DynamicAllocationEnabled.Get(c),
			Min:                     conf.DynamicAllocationMinExecutors.Get(c),
			Max:                     conf.DynamicAllocationMaxExecutors.Get(c),
			Ratio:                   conf.DynamicAllocationExecutorAllocationRatio.Get(c),
			BacklogTimeout:          conf.DynamicAllocationSchedulerBacklogTimeout.Get(c),
			SustainedBacklogTimeout: conf.DynamicAllocationSustainedSchedulerBacklogTimeout.Get(c),
			IdleTimeout:             conf.DynamicAllocationExecutorIdleTimeout.Get(c),
			CachedIdleTimeout:       conf.DynamicAllocationCachedExecutorIdleTimeout.Get(c),
			ShuffleTracking:         conf.DynamicAllocationShuffleTrackingEnabled.Get(c),
			ShuffleTimeout:          conf.DynamicAllocationShuffleTrackingTimeout.Get(c),
		},
		YARN: YARNConfig{
			HeartbeatInterval:   conf.YarnSchedulerHeartbeatInterval.Get(c),
			InitialInterval:     conf.YarnSchedulerInitialAllocationInterval.Get(c),
			MaxExecutorFailures: conf.ExecutorMaxNumFailures.Get(c),
			FailureValidity:     conf.ExecutorFailuresValidityInterval.Get(c),
			LaunchExclusion:     conf.YarnExecutorLaunchExcludeOnFailureEnabled.Get(c),
			ExcludedHosts:       conf.YarnExcludeNodes.Get(c),
		},
	}
	cfg.Allocation.LearnIdleTimeout = cfg.Tuned && !conf.DynamicAllocationExecutorIdleTimeout.IsSet(c)
	if al := cfg.Allocation; al.Dynamic {
		cfg.Executors = min(max(al.Min, conf.DynamicAllocationInitialExecutors.Get(c), cfg.Executors), al.Max)
	} else if cfg.Executors == 0 {
		return Config{}, fmt.Errorf("%s=0 leaves nothing to run tasks; raise it or set %s=true",
			conf.ExecutorInstances.Name, conf.DynamicAllocationEnabled.Name)
	}
	return cfg, nil
}

// validate refuses what would make the scheduler hang or divide by zero, in a
// Config that was built or changed by hand.
func (c *Config) validate() error {
	al := &c.Allocation
	switch {
	case c.TaskCPUs < 1 || c.ExecutorCores < c.TaskCPUs:
		return fmt.Errorf("executors of %d cores have no slot for tasks of %d (%s, %s)",
			c.ExecutorCores, c.TaskCPUs, conf.ExecutorCores.Name, conf.TaskCPUs.Name)
	case min(c.ReviveInterval, c.Speculation.Interval, c.YARN.HeartbeatInterval, c.YARN.InitialInterval, c.ExecutorTimeout) <= 0:
		return errors.New("the scheduler's intervals must be above zero; start from ConfigFrom")
	case al.Dynamic && (al.Max < 1 || c.Executors < al.Min || c.Executors > al.Max):
		return fmt.Errorf("the first target, %d, must lie between the bounds %d and %d", c.Executors, al.Min, al.Max)
	case al.Dynamic && !c.ShuffleService && !al.ShuffleTracking:
		return errors.New("dynamic allocation needs the shuffle service or shuffle tracking")
	case !al.Dynamic && c.Executors < 1:
		return errors.New("static allocation needs at least one executor")
	}
	return checkPools(c.Pools)
}
