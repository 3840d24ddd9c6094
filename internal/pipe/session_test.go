package pipe

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/heddle-yarn/heddle/internal/pipe/pipetest"
)

// An executor can die after it has started a command, but before it has told the guard.
func TestGuardEndsASessionThatItWasNotToldOf(t *testing.T) {
	tether := pipetest.NewTether(t)
	s, err := newSession()
	if err != nil {
		t.Fatal(err)
	}
	defer s.end()
	cmd := exec.CommandContext(t.Context(), shell, "-c", tether.Hold+"timeout 90 env -i sleep 90 & "+pipetest.Tug+"; sleep 90")
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), s.mark), &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	tether.AwaitTug()
	s.lifeline.Close()
	tether.AwaitRelease()
	if cmd.Wait() == nil {
		t.Error("the command was not killed")
	}
}
