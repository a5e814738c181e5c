//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go/aws"
	"github.com/aws/aws-sdk-go/aws/credentials"
	"github.com/aws/aws-sdk-go/aws/session"
	"github.com/aws/aws-sdk-go/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/registry/server/servertest"
)

const s3Key, s3Secret = "test-key", "test-secret"

// startS3 starts SeaweedFS on loopback with one empty bucket, "skills", and returns its URL.
func startS3(t *testing.T) string {
	t.Helper()
	u, endpoint := newUser(t, "weed"), freeAddress(t)
	testenv.WriteFiles(t, u.Dir, map[string]string{"s3.json": `{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": "` + s3Key + `", "secretKey": "` + s3Secret + `"}]}]}`})
	portOf := func(address string) string {
		_, port, _ := net.SplitHostPort(address)
		return port
	}
	flags := []string{
		"server", "-dir=" + t.TempDir(), "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=100MiB",
		"-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.port=" + portOf(endpoint),
	}
	for flag := range strings.FieldsSeq("master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc s3.port.grpc") {
		flags = append(flags, "-"+flag+"="+portOf(freeAddress(t)))
	}
	endpoint = "http://" + endpoint
	u.serve(endpoint, "weed", flags...)

	connection, err := session.NewSessionWithOptions(session.Options{SharedConfigState: session.SharedConfigDisable, Config: aws.Config{
		Endpoint: &endpoint, Region: new("us-east-1"), S3ForcePathStyle: new(true),
		Credentials: credentials.NewStaticCredentials(s3Key, s3Secret, ""),
	}})
	must(t, err)
	client, bucket := s3.New(connection), new("skills")
	waitUntil(t, "the bucket takes objects", func() bool {
		_, _ = client.CreateBucket(&s3.CreateBucketInput{Bucket: bucket}) // the next line tells whether it worked
		_, err := client.PutObject(&s3.PutObjectInput{Bucket: bucket, Key: new("ready"), Body: strings.NewReader("yes")})
		return err == nil
	})
	return endpoint
}

func TestRegistryWriterAndReplicaOnS3(t *testing.T) {
	storage := []string{"--storage", "s3://skills/registry?endpoint=" + startS3(t)}
	writer, replica := newSkillRegistry(t), newSkillRegistry(t)
	for _, r := range []*skillRegistry{writer, replica} {
		r.admin = r.admin.with("AWS_ACCESS_KEY_ID="+s3Key, "AWS_SECRET_ACCESS_KEY="+s3Secret, "AWS_EC2_METADATA_DISABLED=true")
	}
	process := writer.launch(storage...)
	replica.launch(append(storage, "--read-only")...)
	replica.Token = writer.Token // which it learns of through the storage

	author := writer.member()
	writer.publishSamples(author)
	writer.searchAndInstall(writer.member())
	waitUntil(t, "the replica lists the skills", func() bool { return strings.Contains(replica.Get("/v2/_catalog").Body, "meeting-notes") })
	replica.searchAndInstall(replica.member())
	replica.logIn(author)
	refusedWith(t, author.try("skillpm", "publish", "skills", "--to", replica.Host+"/other", "--key", "author.key", "--skip-evals", "a test"), "read-only")
	if _, err := os.Stat(filepath.Join(writer.Data, "storage")); err == nil {
		t.Error("the writer keeps skills on its own disk")
	}

	// This one is uploaded in parts, and is too large to be kept in memory.
	large, err := servertest.Skill{Repository: "acme/fonts", Files: map[string]string{"font.bin": "\x00" + strings.Repeat(rand.Text(), 1<<19)}}.Pack()
	must(t, err)
	must(t, writer.Publish(large))
	replica.member().run("skillpm", "install", replica.Host+"/acme/fonts")
	waitUntil(t, "the replica has its page", func() bool { return replica.Get("/skills/acme/fonts/-/file?path=SKILL.md").Status == http.StatusOK })

	// A purge and a revocation both reach the replica.
	root := servertest.Client{URL: replica.URL, Token: writer.newToken("root", "--admin")}
	writer.admin.with("SKILLPM_REGISTRY_TOKEN="+root.Token).run("skillpm-registry", "purge", writer.Host+"/acme/fonts@1.0.0")
	waitUntil(t, "the replica has let the release go", func() bool {
		return root.Get("/v2/acme/fonts/blobs/"+large.Artifact.Layer.Digest.String()).Status == http.StatusNotFound
	})
	writer.admin.run("skillpm-registry", "token", "revoke", "root", "--data", writer.Data)
	waitUntil(t, "the replica refuses the token", func() bool { return root.Get("/v2/").Status == http.StatusUnauthorized })

	// S3 lists a thousand keys at a time, and each of these takes five.
	var fillers errgroup.Group
	fillers.SetLimit(8)
	for i := range 210 {
		fillers.Go(func() error {
			release, err := servertest.Skill{Repository: fmt.Sprint("filler/skill-", i)}.Pack()
			if err != nil {
				return err
			}
			return writer.Publish(release)
		})
	}
	must(t, fillers.Wait())

	// The replica serves on while the writer is down for maintenance.
	must(t, process.Process.Signal(syscall.SIGTERM))
	must(t, process.Wait())
	mentions(t, writer.admin.run("skillpm-registry", append([]string{"gc", "--data", writer.Data}, storage...)...), "3 blobs, 13 MiB")
	mentions(t, writer.admin.run("skillpm-registry", append([]string{"reindex", "--data", writer.Data}, storage...)...), "212 skills")
	replica.searchAndInstall(replica.member())
	writer.launch(storage...)
	writer.searchAndInstall(writer.member())
}
