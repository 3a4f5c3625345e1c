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
  const [files, setFiles] = useState<{ typed: string; options: Option[] }>();
  const [active, setActive] = useState(0);
  const [isClosed, setClosed] = useState(false);

  useLayoutEffect(() => {
    setActive(0);
    setClosed(false);
    if (!isFile) return setFiles(undefined);
    let isWanted = true;
    ask({ type: 'findFiles', query: typed.slice(1) }).then(
      (paths) => isWanted && setFiles({ typed, options: paths.map(fileOption) }),
      showProblem,
    );
    return () => void (isWanted = false);
  }, [typed]);

  if (!word || isClosed) return undefined;
  const options = isFile ? (files?.options ?? []) : commandOptions(typed, commands);
  if (options.length === 0) return undefined;
  return {
    options,
    active: Math.min(active, options.length - 1),
    setActive,
    isWhole: options[active]?.id === typed,
    // The files for the last word stay in view until the next come, and a quick Enter must not take one of those.
    take: (option) => (!isFile || files?.typed === typed) && replace(complete(text, word, option)),
    close: () => setClosed(true),
  };
}
