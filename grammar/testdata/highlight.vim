" Writes the file's type, then its lines with each highlighted stretch as «Group:text».
scriptencoding utf-8
let marked = [&filetype]
for number in range(1, line('$'))
  let [text, open, column] = ['', '', 1]
  for character in split(getline(number), '\zs')
    let group = substitute(synIDattr(synID(number, column, 1), 'name'), '^redoload\%(Field\|Directive\)\=\|\d\+$', '', 'g')
    if group !=# open
      let text .= (open ==# '' ? '' : '»') . (group ==# '' ? '' : '«' . group . ':')
    endif
    let [text, open, column] = [text . character, group, column + len(character)]
  endfor
  call add(marked, text . (open ==# '' ? '' : '»'))
endfor
call writefile(marked, 'marked')
quitall!
