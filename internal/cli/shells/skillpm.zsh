#compdef skillpm
# Completion of skillpm for zsh.
_skillpm() {
	local -a lines described
	local line
	lines=(${(f)"$(skillpm __complete "${(@Q)words[2,CURRENT-1]}" "--word=$PREFIX" 2>/dev/null)"})
	if [[ $lines[1] == :files ]]; then
		compset -P '--*='
		_files
		return
	fi
	for line in $lines; do
		line=${${line//\\/\\\\}//:/\\:}
		described+=("${${line%$'\t'}/$'\t'/:}")
	done
	_describe skillpm described
}
if [[ $funcstack[1] == _skillpm ]]; then
	_skillpm "$@" # loaded from fpath
else
	compdef _skillpm skillpm
fi
