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
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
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

// registryFlags are those of every command that opens the storage.
func registryFlags(more ...cli.Flag) []cli.Flag {
	return append([]cli.Flag{
		dataFlag(),
		&cli.StringFlag{Name: "storage", Usage: "keep the skills at this `s3://BUCKET/PREFIX` and not in the data folder", EnvVars: []string{"SKILLPM_REGISTRY_STORAGE"}},
		&cli.StringFlag{Name: "addr", Value: defaultAddress, Usage: "the `HOST:PORT` on which the registry listens", EnvVars: []string{"SKILLPM_REGISTRY_ADDR"}},
		&cli.StringFlag{Name: "url", Usage: "the `URL` at which users reach the registry; policies name it by that host", EnvVars: []string{"SKILLPM_REGISTRY_URL"}},
		&cli.StringSliceFlag{Name: "policy", Usage: "accept only the versions that the policy in `FILE` allows"},
		&cli.StringFlag{Name: "trusted-root", Usage: "check keyless signatures against the Sigstore root in `FILE`"},
	}, more...)
}

func registryOptions(c *cli.Context) (server.Options, error) {
	options := server.Options{
		DataDir:     c.String("data"),
		Storage:     c.String("storage"),
		Policies:    c.StringSlice("policy"),
		TrustedRoot: c.String("trusted-root"),
		Log:         slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}
	if c.String("url") == "" {
		host, port, err := net.SplitHostPort(c.String("addr"))
		if err != nil {
			return options, fault.Usage("--addr cannot be %q", c.String("addr")).Hint("write it as %s, or as :5050 for every interface", defaultAddress)
		}
		options.Host = reachedAt(host, port)
		return options, nil
	}
	address, err := url.Parse(strings.TrimSuffix(c.String("url"), "/"))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" || address.User != nil || address.RequestURI() != "/" {
		return options, fault.Usage("--url must be a scheme and a host, with no path").Hint("write it as https://skills.example.com")
	}
	options.URL = address
	return options, nil
}

// reachedAt returns what a client on this machine calls a listening address.
func reachedAt(host, port string) string {
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return net.JoinHostPort(host, port)
}

func serveCommand(terminal *term.Terminal) *cli.Command {
	return &cli.Command{
		Name:  "serve",
		Usage: "Run the registry",
		Flags: registryFlags(
			&cli.BoolFlag{Name: "public", Usage: "let anyone read; writing still needs a token", DisableDefaultText: true},
			&cli.BoolFlag{Name: "read-only", Usage: "be a replica of the writer that uses the same storage", DisableDefaultText: true},
			&cli.StringFlag{Name: "tls-cert", Usage: "serve HTTPS with the certificate chain in `FILE`"},
			&cli.StringFlag{Name: "tls-key", Usage: "the certificate's private key is in `FILE`"},
			&cli.UintFlag{Name: "rate-limit", Usage: "allow each token or address `N` requests a second", DefaultText: "limit only writes"},
			&cli.StringFlag{Name: "log-format", Value: "text", Usage: "log as `text` or json"},
			&cli.StringFlag{Name: "log-level", Value: "info", Usage: "log from this `LEVEL` up: debug, info (each request), warn or error"},
		),
		Action: func(c *cli.Context) error { return serve(c, terminal) },
	}
}

func serve(c *cli.Context, terminal *term.Terminal) error {
	options, err := registryOptions(c)
	if err != nil {
		return err
	}
	options.Public, options.ReadOnly, options.RateLimit = c.Bool("public"), c.Bool("read-only"), int(c.Uint("rate-limit"))
	if options.Log, err = newLogger(c); err != nil {
		return err
	}
	secure, err := tlsConfig(c)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.String("addr"))
	if err != nil {
		return fault.New("%w", err).Hint("choose another address with --addr HOST:PORT")
	}
	defer listener.Close()
	listening := listeningAt(c.String("addr"), listener, secure != nil)
	if options.URL == nil {
		options.Host = listening.Host // --addr may have left the port to the system
	}

	registry, err := server.Open(c.Context, options)
	if err != nil {
		return err
	}
	options.Log.Info("listening", "url", listening.String(), "public", options.Public, "read_only", options.ReadOnly)
	behindProxy := options.URL != nil && options.URL.Scheme == "https"
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() && secure == nil && !behindProxy {
		options.Log.Warn("tokens will cross the network unencrypted; set --tls-cert and --tls-key, or put a TLS proxy in front and set --url")
	}
	if !registry.HasTokens() && !options.ReadOnly {
		const firstToken = `skillpm-registry token create --data %s --name NAME --push "**"`
		if c.String("log-format") == "json" {
			options.Log.Warn("there is no token yet; make one with `skillpm-registry token create`")
		} else {
			terminal.Err.Printf("\nThere is no token yet. Make one, in another terminal, and it works at once:\n\n    "+firstToken+"\n\n", options.DataDir)
		}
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
	if err := serveUntilDone(c.Context, web, listener, options.Log); err != nil {
		// Requests may still be writing, so the lock is left for the exit to release.
		return err
	}
	return registry.Close()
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

func newLogger(c *cli.Context) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(c.String("log-level"))); err != nil {
		return nil, fault.Usage("--log-level cannot be %q", c.String("log-level")).Hint("use debug, info, warn or error")
	}
	options := &slog.HandlerOptions{Level: level}
	switch format := c.String("log-format"); format {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	default:
		return nil, fault.Usage("--log-format cannot be %q", format).Hint("use text or json")
	}
}

// tlsConfig returns nil if the flags ask for plain HTTP.
func tlsConfig(c *cli.Context) (*tls.Config, error) {
	certFile, keyFile := c.String("tls-cert"), c.String("tls-key")
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	if certFile == "" || keyFile == "" {
		return nil, usage(c, "--tls-cert and --tls-key go together")
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fault.New("%s and %s: %w", certFile, keyFile, err).Hint("both must be PEM files, and of the same key")
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}
