import { asObject, asObjects, asString, type JsonObject } from '../../platform/json';
import type { ChatState, Picker, PickerName } from '../../protocol/chat';

const CATEGORIES: Record<PickerName, RegExp> = {
  model: /^model$/,
  effort: /^(thought_level|(reasoning_)?effort|thinking)$/,
  permissionMode: /^mode$/,
};

/** A session's configuration options, as our three pickers. An agent that has none may still have modes. */
export class SessionOptions {
  private options: JsonObject[] = [];
  private modes: JsonObject = {};

  get pickers(): Pick<ChatState, PickerName> {
    return {
      model: this.picker('model'),
      effort: this.picker('effort'),
      permissionMode: this.picker('permissionMode'),
    };
  }

  /** From any answer or update that may carry them. */
  take({ configOptions, modes, currentModeId }: JsonObject): void {
    if (configOptions) this.options = asObjects(configOptions);
    this.modes = { ...this.modes, ...asObject(modes), ...(currentModeId !== undefined && { currentModeId }) };
  }

  /** The request that makes a choice. */
  requestFor(name: PickerName, value: string): [method: string, params: JsonObject] {
    const option = this.optionFor(name);
    return option
      ? ['session/set_config_option', { configId: option.id, value }]
      : ['session/set_mode', { modeId: value }];
  }

  private optionFor(name: PickerName): JsonObject | undefined {
    const selects = this.options.filter(({ type }) => type === 'select');
    const isIt = (word: unknown): boolean => CATEGORIES[name].test(String(word));
    return selects.find(({ id }) => isIt(id)) ?? selects.find(({ category }) => isIt(category));
  }

  private picker(name: PickerName): Picker {
    const option = this.optionFor(name);
    const { availableModes, currentModeId } = name === 'permissionMode' ? this.modes : ({} as JsonObject);
    const values = asObjects(option?.options ?? availableModes).flatMap((each): JsonObject[] =>
      each.options ? asObjects(each.options) : [each],
    );
    return {
      current: asString(option?.currentValue ?? currentModeId) ?? null,
      options: values.map(({ value, id, name: label, description }) => ({
        id: String(value ?? id),
        label: String(label),
        description: asString(description),
      })),
    };
  }
}
