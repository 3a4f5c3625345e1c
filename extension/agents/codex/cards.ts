import { asObject, asObjects, asString, asStrings, type JsonObject } from '../../platform/json';
import type { Option } from '../../protocol/chat';
import { inputText } from '../content';
import { ALLOW, DENY, elicitation, labelledOptions, newCard, SKIP, SUBMIT, type Asking } from '../elicitation';
import { commandLine } from './commandLine';

const FOR_SESSION = { id: 'session', label: 'Allow in This Session' };

function offerOf(decision: unknown): Option | undefined {
  if (decision === 'acceptForSession') return FOR_SESSION;
  const prefix = asStrings(asObject(asObject(decision).acceptWithExecpolicyAmendment).execpolicy_amendment);
  if (prefix.length === 0) return undefined;
  return { id: 'always', label: 'Always Allow', description: `Commands that begin: ${prefix.join(' ')}` };
}

function approval(id: string, title: string, body: string, params: JsonObject): Asking {
  const decisions: unknown[] = Array.isArray(params.availableDecisions)
    ? params.availableDecisions
    : ['acceptForSession'];
  const choices = [ALLOW, ...decisions.flatMap((decision) => offerOf(decision) ?? []), DENY];
  return {
    card: newCard({ id, kind: 'permission', title, reason: asString(params.reason), body, choices }),
    respond: ({ choice }) => ({
      decision: choice === ALLOW.id ? 'accept' : (decisions.find((each) => offerOf(each)?.id === choice) ?? 'decline'),
    }),
  };
}

const withoutNulls = (value: unknown): JsonObject =>
  Object.fromEntries(Object.entries(asObject(value)).filter(([, each]) => each !== null));

function widening(id: string, { permissions, reason }: JsonObject): Asking {
  const wanted = withoutNulls(permissions);
  const choices = [{ ...ALLOW, label: 'Allow in This Turn' }, FOR_SESSION, DENY];
  const title = 'Allow this access?';
  return {
    card: newCard({ id, kind: 'permission', title, reason: asString(reason), body: inputText(wanted), choices }),
    respond: ({ choice }) => ({
      permissions: choice === DENY.id ? {} : wanted,
      scope: choice === FOR_SESSION.id ? 'session' : 'turn',
    }),
  };
}

function question(id: string, params: JsonObject): Asking {
  const questions = asObjects(params.questions).map((each) => ({
    id: String(each.id),
    header: asString(each.header) ?? '',
    text: String(each.question),
    options: labelledOptions(each.options),
    multiple: false,
    secret: each.isSecret === true,
  }));
  return {
    card: newCard({ id, kind: 'question', title: 'Codex has a question', questions, choices: [SUBMIT, SKIP] }),
    respond: ({ choice, answers = {} }) => ({
      answers: Object.fromEntries(
        Object.entries(choice === SKIP.id ? {} : answers).map(([name, given]) => [name, { answers: given }]),
      ),
    }),
  };
}

/** The card for a request, if it is of a kind that a person can answer. `patch` is the edit that it may be about. */
export function askingOf(id: string, method: unknown, params: JsonObject, patch: string): Asking | undefined {
  switch (method) {
    case 'item/commandExecution/requestApproval': {
      const { command, networkApprovalContext: network, additionalPermissions } = params;
      const { host } = asObject(network);
      const body = [commandLine(command), inputText(withoutNulls(additionalPermissions))].filter(Boolean).join('\n');
      return approval(id, typeof host === 'string' ? `Allow access to ${host}?` : 'Run this command?', body, params);
    }
    case 'item/fileChange/requestApproval':
      return approval(id, 'Make this edit?', patch, params);
    case 'item/permissions/requestApproval':
      return widening(id, params);
    case 'item/tool/requestUserInput':
      return question(id, params);
    case 'mcpServer/elicitation/request': {
      const asking = elicitation(id, params.serverName, params, params.requestedSchema);
      // A tool call that needs approval comes this way too, with its arguments beside the question.
      const call = inputText(asObject(params._meta).tool_params);
      return { ...asking, card: { ...asking.card, body: asking.card.body || call } };
    }
    default:
      return undefined;
  }
}
