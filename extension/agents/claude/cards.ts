import { asObject, asObjects, asString, type JsonObject } from '../../platform/json';
import { plainText } from '../../platform/plainText';
import type { CardAnswer, Option } from '../../protocol/chat';
import { ALLOW, DENY, elicitation, labelledOptions, newCard, SKIP, SUBMIT, type Asking } from '../elicitation';
import { toolInput } from './toolInput';

const allowed = (input: unknown, updatedPermissions: JsonObject[] = []): JsonObject => ({
  behavior: 'allow',
  updatedInput: input,
  updatedPermissions,
});

const refused = (what: string, { feedback }: CardAnswer): JsonObject => ({
  behavior: 'deny',
  message: `The user ${what}.${feedback ? ` They said: ${feedback}` : ''}`,
});

function question(id: string, input: JsonObject): Asking {
  const questions = asObjects(input.questions).map((each) => ({
    id: String(each.question),
    header: asString(each.header) ?? '',
    text: String(each.question),
    options: labelledOptions(each.options),
    multiple: each.multiSelect === true,
    secret: false,
  }));
  return {
    card: newCard({ id, kind: 'question', title: 'Claude Code has a question', questions, choices: [SUBMIT, SKIP] }),
    respond(answer) {
      if (answer.choice === SKIP.id) return refused('chose not to answer', answer);
      const answers = Object.entries(answer.answers ?? {}).map(([text, given]) => [text, given.join(', ')]);
      return allowed({ ...input, answers: Object.fromEntries(answers) as unknown });
    },
  };
}

function plan(id: string, input: JsonObject): Asking {
  const choices = [
    { id: 'default', label: 'Approve' },
    { id: 'acceptEdits', label: 'Approve and Accept Edits' },
    { id: DENY.id, label: 'Keep Planning' },
  ];
  const body = asString(input.plan) ?? '';
  return {
    card: newCard({ id, kind: 'plan', title: 'Go ahead with this plan?', body, choices, takesFeedback: true }),
    respond: (answer) =>
      answer.choice === DENY.id
        ? refused('wants the plan revised', answer)
        : allowed(input, [{ type: 'setMode', mode: answer.choice, destination: 'session' }]),
  };
}

/** One standing permission, whose label says all that it grants. */
function standingOffer(request: JsonObject): { choice: Option; update: JsonObject } | undefined {
  const suggestions = request.suppress_always_allow_rule ? [] : asObjects(request.permission_suggestions);
  const added = suggestions.find(({ type, behavior }) => type === 'addRules' && behavior === 'allow');
  const rules = asObjects(added?.rules).map(
    ({ toolName, ruleContent }) => String(toolName) + (typeof ruleContent === 'string' ? `(${ruleContent})` : ''),
  );
  const label = added?.destination === 'session' ? 'Allow in This Session' : 'Always Allow';
  if (added) return { choice: { id: 'always', label, description: rules.join(', ') }, update: added };
  const update = suggestions.find(({ type, mode }) => type === 'setMode' && mode === 'acceptEdits');
  return update && { choice: { id: 'always', label: 'Allow All Edits in This Session' }, update };
}

function permission(id: string, request: JsonObject): Asking {
  const offer = standingOffer(request);
  const reason = asString(request.decision_reason);
  return {
    card: newCard({
      id,
      kind: 'permission',
      title: asString(request.title) ?? `Allow ${String(request.display_name ?? request.tool_name)}?`,
      reason: reason && plainText(reason),
      body: toolInput(request.tool_name, request.input),
      choices: [ALLOW, ...(offer ? [offer.choice] : []), DENY],
      takesFeedback: true,
    }),
    respond: (answer) =>
      answer.choice === DENY.id
        ? refused('denied this', answer)
        : allowed(request.input, offer && answer.choice === offer.choice.id ? [offer.update] : []),
  };
}

/** The card for a control request, if it is of a kind that a person can answer. */
export function askingOf(id: string, request: JsonObject): Asking | undefined {
  if (request.subtype === 'elicitation')
    return elicitation(id, request.mcp_server_name, request, request.requested_schema);
  if (request.subtype !== 'can_use_tool') return undefined;
  if (request.tool_name === 'AskUserQuestion') return question(id, asObject(request.input));
  return request.tool_name === 'ExitPlanMode' ? plan(id, asObject(request.input)) : permission(id, request);
}
