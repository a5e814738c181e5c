# Completion of skillpm for fish.
function __skillpm_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l current (commandline -ct)
    set -l lines (skillpm __complete $words "--word=$current" 2>/dev/null)
    if test "$lines[1]" = :files
        set -l flag (string match -r -- '^--[^=]*=' "$current")
        set -l path (string replace -r -- '^--[^=]*=' '' "$current")
        set lines "$flag"(__fish_complete_path "$path")
    end
    string join -- \n $lines
end
complete -c skillpm -f -a '(__skillpm_complete)'
