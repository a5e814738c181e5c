package cli

import (
	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/pkgmgr/cache"
)

func cacheCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "cache",
		Summary: "Find or empty the download cache",
		Subcommands: []*cmdline.Command{
			{
				Name:    "dir",
				Summary: "Print the cache's folder",
				JSON:    []any{cacheDirResult{}},
				Examples: `# Find the folder to keep between CI runs
skillpm cache dir`,
				Run: action(runCacheDir),
			},
			{
				Name:    "clean",
				Summary: "Empty the cache",
				Details: "Installed skills stay as they are. Whatever is needed again is fetched again.",
				JSON:    []any{cacheCleanResult{}},
				Examples: `# Free the disk space
skillpm cache clean`,
				Run: action(runCacheClean),
			},
		},
	}
}

type cacheDirResult struct {
	Dir string `json:"dir"`
}

func runCacheDir(s *session) error {
	store, err := cache.Open()
	if err != nil {
		return err
	}
	result := cacheDirResult{store.Dir}
	return s.Emit(result, func() { s.Out.Printf("%s\n", store.Dir) })
}

type cacheCleanResult struct {
	Dir        string `json:"dir"`
	FreedBytes int64  `json:"freed_bytes"`
}

func runCacheClean(s *session) error {
	store, err := cache.Open()
	if err != nil {
		return err
	}
	freed, err := store.Clean()
	if err != nil {
		return err
	}
	result := cacheCleanResult{store.Dir, freed}
	return s.Emit(result, func() { s.Out.Printf("Freed %s in %s\n", byteSize(freed), store.Dir) })
}
