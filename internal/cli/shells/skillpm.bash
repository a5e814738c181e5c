# Completion of skillpm for bash.
_skillpm() {
	local line=${COMP_LINE:0:COMP_POINT} current='' words value
	read -ra words <<<"$line"
	if [[ $line != *[[:space:]] ]]; then
		current=${words[${#words[@]}-1]}
		unset "words[${#words[@]}-1]"
	fi
	COMPREPLY=()
	compopt +o default 2>/dev/null # bash 3 has no compopt
	while IFS=$'\t' read -r value _; do
		if [[ $value == :files ]]; then
			compopt -o default 2>/dev/null
			return
		fi
		# bash replaces only what follows the = of --flag=value.
		[[ $value == -*=* && $COMP_WORDBREAKS == *=* ]] && value=${value#*=}
		printf -v value %q "$value"
		COMPREPLY+=("$value")
	done < <(skillpm __complete "${words[@]:1}" "--word=$current" 2>/dev/null)
}
complete -o default -F _skillpm skillpm
