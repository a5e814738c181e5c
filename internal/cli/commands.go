package cli

// A group is the commands of one audience, in the order that help lists them.
type group struct {
	title    string
	commands []*command
}

// commandTable is every command. Help, completion and docs/commands.md are all
// made from it.
func commandTable() []group {
	return []group{
		{"Use skills", []*command{
			installCommand(),
			removeCommand(),
			updateCommand(),
			listCommand(),
			outdatedCommand(),
			diffCommand(),
		}},
		{"Find skills", []*command{
			searchCommand(),
			infoCommand(),
			importCommand(),
		}},
		{"Write and publish skills", []*command{
			initCommand(),
			checkCommand(),
			evalCommand(),
			tuneCommand(),
			packCommand(),
			keygenCommand(),
			publishCommand(),
			yankCommand(),
		}},
		{"Vet and approve skills", []*command{
			verifyCommand(),
			auditCommand(),
			trustCommand(),
			promoteCommand(),
		}},
		{"Set up", []*command{
			doctorCommand(),
			mapCommand(),
			loginCommand(),
			logoutCommand(),
			cacheCommand(),
			completionCommand(),
		}},
	}
}
