package heddle

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/heddle-yarn/heddle/am"
	"github.com/heddle-yarn/heddle/conf"
	"github.com/heddle-yarn/heddle/internal/container"
	"github.com/heddle-yarn/heddle/internal/driver"
	"github.com/heddle-yarn/heddle/internal/executor"
	"github.com/heddle-yarn/heddle/internal/heap"
	"github.com/heddle-yarn/heddle/internal/plan"
	"github.com/heddle-yarn/heddle/internal/submit"
)

// Driver is a driver function's hold on its application. It is safe for concurrent
// use: actions called from several goroutines run as jobs side by side.
type Driver struct{ core *driver.Driver }

// DriverFunc is the sequential part of a job. Its context ends if the application does.
type DriverFunc func(ctx context.Context, d *Driver) error

func (f DriverFunc) untyped(ctx context.Context, d *driver.Driver) error { return f(ctx, &Driver{d}) }

// ID returns the application's id.
func (d *Driver) ID() string { return d.core.ID }

// Conf returns the settings in force.
func (d *Driver) Conf() *conf.Config { return d.core.Conf }

// WithPool puts the actions that are given the returned context in a pool, when
// spark.scheduler.mode is FAIR.
func WithPool(ctx context.Context, pool string) context.Context { return driver.WithPool(ctx, pool) }

// Main plays whichever part this process has in the application, and exits: with
// status 0 only if the job succeeded. Call it first thing in main, since every
// executor runs whatever comes before.
//
// It adds spark-submit's flags to [flag.CommandLine] and parses the command line,
// in every process alike, so plans may read the program's own flags.
func Main(f DriverFunc) {
	plan.Seal()
	err := play(f)
	if err == nil {
		os.Exit(0)
	}
	fmt.Fprintln(os.Stderr, "heddle:", err)
	if errors.Is(err, am.ErrInterrupted) {
		os.Exit(128 + int(syscall.SIGINT))
	}
	os.Exit(1)
}

func play(f DriverFunc) error {
	flags := conf.RegisterFlags(flag.CommandLine)
	role := container.CurrentRole()
	if role == container.Submitter {
		flag.Parse()
		c, err := flags.Load()
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		context.AfterFunc(ctx, stop) // a second signal ends the process at once
		return submit.Run(ctx, submit.Job{Conf: c, Args: os.Args, Driver: f.untyped, Stdout: os.Stdout, Stderr: os.Stderr})
	}

	if role == container.Master {
		noteExit, err := container.OrderlyExit()
		if err != nil {
			return err
		}
		defer noteExit()
	}
	app, err := container.Enter()
	if err != nil {
		return err
	}
	flag.Parse()
	if role == container.Master {
		return am.RunOnYARN(context.Background(), app, f.untyped)
	}
	return execute(app)
}

func execute(app *container.App) error {
	at, err := container.CurrentAssignment()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	hash, err := container.BinaryHash(self)
	if err != nil {
		return err
	}
	heap.Pace(conf.ExecutorCores.Get(app.Conf))
	return executor.Run(context.Background(), app, at, hash)
}

// RunInProcess runs a driver function in local mode with its executors in this
// process, where a debugger and coverage can see them. It reads no flags, variables
// or files for its settings. Package heddletest wraps it for tests.
func RunInProcess(ctx context.Context, settings map[string]string, f DriverFunc) error {
	c, err := conf.FromMap(settings)
	if err == nil && !conf.UIEnabled.IsSet(c) { // nobody would be told its address
		c, err = c.With(conf.UIEnabled.Name, "false")
	}
	if err != nil {
		return err
	}
	return submit.RunInProcess(ctx, submit.Job{Conf: c, Args: os.Args, Driver: f.untyped, Stdout: io.Discard, Stderr: io.Discard})
}
