package command

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/registry/server"
)

const (
	// defaultAddress avoids port 5000, which macOS keeps for AirPlay.
	defaultAddress = "127.0.0.1:5050"

	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	// transferTimeout lets the largest archive cross a slow link.
	transferTimeout = 15 * time.Minute
	// shutdownTimeout is within the 30 s that Kubernetes waits by default.
	shutdownTimeout = 25 * time.Second
	maxHeaderBytes  = 32 << 10
)

func serveCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "serve",
		Summary: "Run the registry",
		Flags: registryFlags(
			&cli.BoolFlag{Name: "public", Usage: "let anyone read; writing still needs a token"},
			&cli.BoolFlag{Name: "read-only", Usage: "be a replica of the writer that uses the same storage"},
			&cli.StringFlag{Name: "tls-cert", Usage: "serve HTTPS with the certificate chain in `FILE`"},
			&cli.StringFlag{Name: "tls-key", Usage: "the certificate's private key is in `FILE`"},
			&cli.UintFlag{Name: "rate-limit", Usage: "allow each token or address `N` requests a second; without it, only writes are limited"},
			cmdline.Choice(&cli.StringFlag{Name: "log-format", Value: "text", Usage: "log in this `FORMAT`"}, "text", "json"),
			cmdline.Choice(&cli.StringFlag{Name: "log-level", Value: "info", Usage: "log from this `LEVEL` up"}, "debug", "info", "warn", "error"),
		),
		Examples: `# On this machine
skillpm-registry serve --data ./registry

# For a company, behind a TLS proxy
skillpm-registry serve --data /srv/skills --addr :5050 --url https://skills.example.com --policy policy.yaml`,
		Run:    serve,
		Serves: true,
	}
}

func serve(s *cmdline.Session) error {
	options, err := registryOptions(s)
	if err != nil {
		return err
	}
	options.Public, options.ReadOnly, options.RateLimit = s.Flags.Bool("public"), s.Flags.Bool("read-only"), int(s.Flags.Uint("rate-limit"))
	options.Log = newLogger(s)
	secure, err := tlsConfig(s)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", s.Flags.String("addr"))
	if err != nil {
		return fault.New("%w", err).Hint("choose another address with --addr HOST:PORT")
	}
	defer listener.Close()
	listening := listeningAt(s.Flags.String("addr"), listener, secure != nil)
	if options.URL == nil {
		options.Host = listening.Host // --addr may have left the port to the system
	}

	registry, err := server.Open(s.Context, options)
	if err != nil {
		return err
	}
	options.Log.Info("listening", "url", listening.String(), "public", options.Public, "read_only", options.ReadOnly)
	behindProxy := options.URL != nil && options.URL.Scheme == "https"
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() && secure == nil && !behindProxy {
		options.Log.Warn("tokens will cross the network unencrypted; set --tls-cert and --tls-key, or put a TLS proxy in front and set --url")
	}
	if !registry.HasTokens() && !options.ReadOnly {
		sayHowToMakeAToken(s, options)
	}

	web := &http.Server{
		Handler:           registry,
		TLSConfig:         secure,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       transferTimeout,
		WriteTimeout:      transferTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(options.Log.Handler(), slog.LevelWarn),
	}
	if err := serveUntilDone(s.Context, web, listener, options.Log); err != nil {
		// Requests may still be writing, so the lock is left for the exit to release.
		return err
	}
	return registry.Close()
}

func sayHowToMakeAToken(s *cmdline.Session, options server.Options) {
	if s.Flags.String("log-format") == "json" {
		options.Log.Warn("there is no token yet; make one with `skillpm-registry token create`")
		return
	}
	s.Terminal.Err.Printf(`
There is no token yet. Make one, in another terminal, and it works at once:

    skillpm-registry token create --data %s --name NAME --push "**"

`, options.DataDir)
}

// listeningAt keeps the host as it was typed, with the port that was really bound.
func listeningAt(typed string, listener net.Listener, secure bool) *url.URL {
	host, _, _ := net.SplitHostPort(typed)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	address := &url.URL{Scheme: "http", Host: reachedAt(host, port)}
	if secure {
		address.Scheme = "https"
	}
	return address
}

func serveUntilDone(ctx context.Context, web *http.Server, listener net.Listener, log *slog.Logger) error {
	failed := make(chan error, 1)
	go func() {
		if web.TLSConfig != nil {
			failed <- web.ServeTLS(listener, "", "")
		} else {
			failed <- web.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	log.Info("stopping, once the requests in progress have ended")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := web.Shutdown(ctx); errors.Is(err, context.DeadlineExceeded) {
		return fault.New("some requests were still running after %s, and were cut off", shutdownTimeout)
	} else if err != nil {
		return err
	}
	return nil
}

func newLogger(s *cmdline.Session) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(s.Flags.String("log-level"))) // the flag takes only what this does
	options := &slog.HandlerOptions{Level: level}
	if s.Flags.String("log-format") == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

// tlsConfig returns nil if the flags ask for plain HTTP.
func tlsConfig(s *cmdline.Session) (*tls.Config, error) {
	certFile, keyFile := s.Flags.String("tls-cert"), s.Flags.String("tls-key")
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	if certFile == "" || keyFile == "" {
		return nil, s.Misused("--tls-cert and --tls-key go together")
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fault.New("%s and %s: %w", certFile, keyFile, err).Hint("both must be PEM files, and of the same key")
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}
