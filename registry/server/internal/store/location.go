package store

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"os"

	"github.com/distribution/distribution/v3/registry/storage/driver"
	_ "github.com/distribution/distribution/v3/registry/storage/driver/filesystem" // registers "filesystem"
	_ "github.com/distribution/distribution/v3/registry/storage/driver/s3-aws"     // registers "s3"

	"github.com/skillpm/skillpm/internal/fault"
)

const s3Driver = "s3"

// Location says where a store is.
type Location struct {
	name     string
	driver   string
	settings map[string]any
}

func (l Location) String() string { return l.name }

// parameters returns a copy, since distribution writes to what it is given.
func (l Location) parameters() map[string]any { return maps.Clone(l.settings) }

// Folder returns the location of a store on this machine.
func Folder(dir string) Location {
	return Location{name: dir, driver: folderDriver, settings: map[string]any{"rootdirectory": dir}}
}

// S3 parses s3://BUCKET[/PREFIX][?region=REGION&endpoint=URL]. Credentials are
// left to the AWS SDK, which reads AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY
// first, so that no secret stands in a command line.
func S3(address string) (Location, error) {
	const form = "write it as s3://BUCKET/PREFIX?region=REGION, and add &endpoint=URL for a server other than Amazon's"
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "s3" || parsed.Host == "" {
		return Location{}, fault.Usage("the storage is not an S3 address").Hint(form)
	}
	if parsed.User != nil {
		return Location{}, fault.Usage("the storage address has credentials in it").
			Hint("put them in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	options := parsed.Query()
	for name := range options {
		if name != "region" && name != "endpoint" {
			return Location{}, fault.Usage("the storage address has an unknown option %q", name).Hint(form)
		}
	}
	settings := map[string]any{
		"bucket":        parsed.Host,
		"rootdirectory": parsed.Path,
		"region":        cmp.Or(options.Get("region"), os.Getenv("AWS_REGION"), "us-east-1"),
	}
	if endpoint := options.Get("endpoint"); endpoint != "" {
		// Other servers seldom have a DNS name for each bucket.
		settings["regionendpoint"], settings["forcepathstyle"] = endpoint, true
	}
	return Location{name: "s3://" + parsed.Host + parsed.Path, driver: s3Driver, settings: settings}, nil
}

// walkWithinPrefix mends a walk of S3. The driver asks for the keys after the
// store's own root, which lies outside the folder being walked. Amazon then
// lists the whole folder, but SeaweedFS lists nothing.
type walkWithinPrefix struct{ driver.StorageDriver }

func (w walkWithinPrefix) Walk(ctx context.Context, folder string, visit driver.WalkFn, options ...func(*driver.WalkOptions)) error {
	start := []func(*driver.WalkOptions){driver.WithStartAfterHint(folder + "/")}
	return w.StorageDriver.Walk(ctx, folder, visit, append(start, options...)...)
}
