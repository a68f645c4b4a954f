# flowrun itself says what fits: first "files" or "words", and then the words.
function __flowrun_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l lines ($words[1] complete -- $words[2..] "$typed" 2>/dev/null)
    string join \n -- $lines[2..]
    if test "$lines[1]" = files
        __fish_complete_path "$typed"
    end
end
complete -c flowrun -f -a '(__flowrun_complete)'
