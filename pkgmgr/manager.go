package pkgmgr

import (
	"os"

	"github.com/skillpm/skillpm/pkgmgr/cache"
	"github.com/skillpm/skillpm/pkgmgr/config"
)

// Manager runs operations for one user in one working folder. Set its fields
// before the first call.
type Manager struct {
	Dir    string // the working folder
	Config config.Config
	Cache  *cache.Cache

	// Offline makes whatever the cache lacks an error instead of a request.
	Offline bool
	// Policies are policy files to obey beside the organisation's, the user's
	// and the project's.
	Policies []string
	// Progress, if set, hears of long work, from any goroutine.
	Progress func(Event)

	// beforeWrite lets a test stop the process at each step of a transaction.
	beforeWrite func()
}

// Event reports progress: Done of Total steps of one activity.
type Event struct {
	Activity string // such as "Fetching"
	Subject  string // what is being worked on
	Done     int
	Total    int // 0 if not known
}

// New returns a Manager for the current user and working folder.
func New() (*Manager, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	settings, err := config.Load()
	if err != nil {
		return nil, err
	}
	store, err := cache.Open()
	if err != nil {
		return nil, err
	}
	return &Manager{Dir: dir, Config: settings, Cache: store}, nil
}

func (m *Manager) report(event Event) {
	if m.Progress != nil {
		m.Progress(event)
	}
}
