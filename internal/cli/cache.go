package cli

import (
	"github.com/skillpm/skillpm/pkgmgr/cache"
)

func cacheCommand() *command {
	return &command{
		name:    "cache",
		summary: "Find or empty the download cache",
		subcommands: []*command{
			{
				name:     "dir",
				summary:  "Print the cache's folder",
				json:     "{dir}",
				examples: []example{{"skillpm cache dir", "Find the folder to keep between CI runs"}},
				run:      runCacheDir,
			},
			{
				name:     "clean",
				summary:  "Empty the cache",
				details:  "Installed skills stay as they are. Whatever is needed again is fetched again.",
				json:     "{dir, freed_bytes}",
				examples: []example{{"skillpm cache clean", "Free the disk space"}},
				run:      runCacheClean,
			},
		},
	}
}

func runCacheDir(s *session) error {
	store, err := cache.Open()
	if err != nil {
		return err
	}
	result := struct {
		Dir string `json:"dir"`
	}{store.Dir}
	return s.emit(result, func() { s.out.Printf("%s\n", store.Dir) })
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
	result := struct {
		Dir        string `json:"dir"`
		FreedBytes int64  `json:"freed_bytes"`
	}{store.Dir, freed}
	return s.emit(result, func() { s.out.Printf("Freed %s in %s\n", byteSize(freed), store.Dir) })
}
