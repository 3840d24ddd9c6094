package pipe

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// guardScript does what [session.end] would, once its input closes: that is, when this
// process has died. It is a shell because YARN would count a second Go runtime's address
// space against the container. In a stat file the name is followed by state, parent,
// group and session. If this process died before it could name the session, the mark must do.
const guardScript = `
trap '' HUP INT TERM
mark=$1 killed= before=none
read -r session && { read -r _; kill -s KILL -- "-$session"; }
while [ "$killed" != "$before" ]; do
	before=$killed marked=$(grep -lF "$mark" /proc/[0-9]*/environ)
	for stat in /proc/[0-9]*/stat; do
		read -r line <"$stat" && set -- ${line##*) } || continue
		case $4:$marked in "$session":* | *"${stat%stat}environ"*) ;; *) continue ;; esac
		kill -s KILL -- "-$3" "${line%% *}"
		case $killed in *"$stat"*) ;; *) killed=$killed$stat ;; esac
	done
done`

// session holds a command's descendants. A process group would not: timeout(1) and
// shells with job control make groups of their own. Daemons, which leave the session
// too, are known by a variable that they inherit.
type session struct {
	id       int // 0 until the command has started
	mark     string
	guard    *exec.Cmd
	lifeline io.WriteCloser
}

func newSession() (_ *session, err error) {
	s := &session{mark: "HEDDLE_COMMAND_" + rand.Text() + "="}
	s.guard = exec.Command(shell, "-c", guardScript, "heddle-guard", s.mark)
	s.guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // YARN kills the container's group
	if s.lifeline, err = s.guard.StdinPipe(); err == nil {
		err = s.guard.Start()
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *session) start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append(cmd.Env, s.mark)
	cmd.Cancel = func() error { return unix.Kill(-cmd.Process.Pid, unix.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return err
	}
	s.id = cmd.Process.Pid
	fmt.Fprintln(s.lifeline, s.id)
	return nil
}

// end kills every process of the session, and then the guard. Errors mean that they have gone.
func (s *session) end() {
	if s.id != 0 {
		_ = unix.Kill(-s.id, unix.SIGKILL)
		// A process may fork or change its group during a pass, so go on until none is new.
		for killed, before := map[int]bool{}, -1; len(killed) > before; {
			before = len(killed)
			for _, pid := range processes() {
				if killed[pid] || !s.holds(pid) {
					continue
				}
				if group, err := unix.Getpgid(pid); err == nil {
					_ = unix.Kill(-group, unix.SIGKILL)
				}
				_ = unix.Kill(pid, unix.SIGKILL)
				killed[pid] = true
			}
		}
	}
	_ = s.guard.Process.Kill()
	_ = s.guard.Wait()
}

func (s *session) holds(pid int) bool {
	if id, _ := unix.Getsid(pid); id == s.id {
		return true
	}
	variables, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // other users' are unreadable
	return bytes.Contains(variables, []byte(s.mark))
}

// processes returns none on a system without /proc.
func processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
