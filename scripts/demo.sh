#!/bin/sh
# Shows a skill's whole round trip: signed, published, installed, and restored
# in a clone. It all happens in a temporary folder, with a home folder of its
# own and a registry on loopback, and nothing is left afterwards.
set -eu

repository=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d "${TMPDIR:-/tmp}/skillpm-demo.XXXXXX")
server=

clean_up() {
	trap '' INT TERM HUP
	if [ -n "$server" ]; then
		kill "$server" 2>/dev/null || true
		wait "$server" || true
	fi
	cd /
	rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP PIPE

bold='' plain=''
if [ -t 1 ] && [ -z "${NO_COLOR:-}" ]; then
	bold=$(printf '\033[1m') plain=$(printf '\033[0m')
fi

# isolated becomes a program that sees none of your settings, keys or logins.
isolated() {
	exec env -i HOME="$work/home" PATH="$work/bin:$PATH" TERM="${TERM:-dumb}" NO_COLOR="${NO_COLOR:-}" \
		GIT_CONFIG_NOSYSTEM=1 SKILLPM_KEY_PASSWORD=demo "$@"
}

say() { printf '\n# %s\n' "$1"; }
show() { printf '%s$ %s%s\n' "$bold" "$1" "$plain"; }
run() { show "$1" && (isolated sh -c "$1"); }
enter() { show "cd $1" && cd "$1"; }

# Go needs your real home folder for its caches. These throwaway programs look
# for an organisation's policy in the temporary folder, like everything else.
echo "Building skillpm and skillpm-registry…"
policy=github.com/skillpm/skillpm/signing/policy.organisationFile=$work/policy.yaml
(cd "$repository" && go build -tags "${TAGS:-}" -ldflags "-s -w -X '$policy'" -o "$work/bin/" ./cmd/...)

cd "$work"
mkdir -p home/.docker
cp -R "$repository/testdata/skills" skills
printf '[user]\nname = Demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n' >home/.gitconfig

say "Start a registry on a free port. Anyone may read it; publishing takes a token."
run "skillpm-registry token create --data registry --name author --push 'acme/**' > token"
show "skillpm-registry serve --data registry --addr 127.0.0.1:0 --public &"
: >registry.log
isolated skillpm-registry serve --data registry --addr 127.0.0.1:0 --public 2>>registry.log &
server=$!
registry=
while [ -z "$registry" ]; do
	if ! kill -0 "$server" 2>/dev/null; then
		cat registry.log >&2
		exit 1
	fi
	sleep 1
	registry=$(sed -n 's|.*msg=listening url=http://\([0-9.:]*\).*|\1|p' registry.log)
done
echo "It is at http://$registry"
# With an entry here, login writes to this file and not to the system's keychain.
printf '{"auths": {"%s": {}}}\n' "$registry" >home/.docker/config.json

say "An author makes a key, and publishes two skills. One depends on the other."
run "skillpm keygen --out acme-release"
run "skillpm login $registry -u author --password-stdin < token"
run "skillpm publish skills --to $registry/acme --key acme-release.key --skip-evals 'the demo has no model'"

say "A team trusts that key, and installs one skill into a project."
run "skillpm trust add '$registry/acme/**' --key acme-release.pub"
run "git init --quiet project"
enter project
run "skillpm install '$registry/acme/meeting-notes@^1.2'"
run "skillpm list --tree"
run "git add skills.yaml skills.lock && git commit --quiet -m 'Use meeting-notes'"

say "A clone has only those two files. With an empty cache, it gets the same bytes."
enter ..
run "git clone --quiet project clone"
enter clone
run "skillpm cache clean"
run "skillpm install --locked"
run "skillpm verify"
run "git diff --no-index --exit-code ../project/.claude/skills .claude/skills && echo identical"
