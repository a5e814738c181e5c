package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/skillpm/skillpm/registry/server/servertest"
	"github.com/skillpm/skillpm/registry/server/token"
)

// process is a running registry.
type process struct {
	servertest.Client
	tokens  []string
	command *exec.Cmd
	ended   chan struct{}
}

// prepareRegistry builds skillpm-registry, and returns a way to start it with
// its defaults: a token on every request, and a line of log for each.
func prepareRegistry(ctx context.Context, work, data string) (launch func() (*process, error), err error) {
	program, data := filepath.Join(work, "skillpm-registry"), cmp.Or(data, filepath.Join(work, "data"))
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", program, "github.com/skillpm/skillpm/cmd/skillpm-registry").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build: %w\n%s", err, output)
	}
	tokens := make([]string, publishers)
	for i := range tokens {
		grant := token.Grant{Name: rand.Text(), Pull: []string{token.Everything}, Push: []string{token.Everything}, Expires: time.Now().Add(timeLimit)}
		if tokens[i], err = token.In(data).Create(grant); err != nil {
			return nil, err
		}
	}
	return func() (*process, error) {
		address, err := freeAddress()
		if err != nil {
			return nil, err
		}
		started, err := start(exec.CommandContext(ctx, program, "serve", "--data", data, "--addr", address), address, work)
		if err == nil {
			started.Token, started.tokens = tokens[0], tokens
		}
		return started, err
	}, nil
}

// startDockerRegistry starts it at its fastest: its cache on, no log and no passwords.
func startDockerRegistry(ctx context.Context, work string) (*process, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	config := filepath.Join(work, "docker-registry.yaml")
	err = os.WriteFile(config, fmt.Appendf(nil, `version: 0.1
log: {level: error, accesslog: {disabled: true}}
storage: {cache: {blobdescriptor: inmemory}, filesystem: {rootdirectory: %q}}
http: {addr: %q}
`, filepath.Join(work, "docker-registry"), address), 0o600)
	if err != nil {
		return nil, err
	}
	return start(exec.CommandContext(ctx, "docker-registry", "serve", config), address, work)
}

// start returns once the server answers.
func start(command *exec.Cmd, address, work string) (*process, error) {
	log, err := os.CreateTemp(work, "log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &process{
		Client:  servertest.Client{URL: "http://" + address, Transport: &http.Transport{MaxIdleConnsPerHost: 1024}},
		command: command,
		ended:   make(chan struct{}),
	}
	go func() {
		_ = command.Wait() // its log says why
		close(p.ended)
	}()
	for p.Get("/v2/").Status == 0 {
		select {
		case <-p.ended:
			said, _ := os.ReadFile(log.Name())
			return nil, fmt.Errorf("%s ended:\n%s", command, said)
		case <-time.After(5 * time.Millisecond):
		}
	}
	return p, nil
}

func (p *process) stop() {
	_ = p.command.Process.Signal(os.Interrupt) // it may have ended already
	<-p.ended
}

func (p *process) peakMemoryMiB() (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int
	_, err = fmt.Sscan(peak, &kibibytes)
	return kibibytes >> 10, err
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return listener.Addr().String(), nil
}
