import { useLayoutEffect, useState } from 'preact/hooks';
import type { ChatState, Option } from '../../extension/protocol/chat';
import { commandOptions, complete, fileOption, wordAt } from './completion';
import type { Choosing } from './optionList';
import { ask, showProblem } from './requests';

export interface Typed {
  text: string;
  caret: number;
}

/** What could complete the word at the caret, if anything. `isWhole` when the active option would add nothing. */
export function useCompletion(
  { text, caret }: Typed,
  commands: ChatState['commands'],
  replace: (typed: Typed) => void,
): (Choosing & { isWhole: boolean }) | undefined {
  const word = wordAt(text, caret);
  const typed = word?.typed ?? '';
  const isFile = typed.startsWith('@');
  const [files, setFiles] = useState<Option[]>([]);
  const [active, setActive] = useState(0);
  const [isClosed, setClosed] = useState(false);

  useLayoutEffect(() => {
    setActive(0);
    setClosed(false);
    if (!isFile) return setFiles([]);
    let isWanted = true;
    ask({ type: 'findFiles', query: typed.slice(1) }).then(
      (paths) => isWanted && setFiles(paths.map(fileOption)),
      showProblem,
    );
    return () => void (isWanted = false);
  }, [typed]);

  if (!word || isClosed) return undefined;
  const options = isFile ? files : commandOptions(typed, commands);
  if (options.length === 0) return undefined;
  return {
    options,
    active: Math.min(active, options.length - 1),
    setActive,
    isWhole: options[active]?.id === typed,
    take: (option) => replace(complete(text, word, option)),
    close: () => setClosed(true),
  };
}
