import { Command as Parser, CommanderError, Option } from 'commander';
import { usage } from '../protocol/errors';
import type { Command } from './command';
import type { Input, Parameters } from './parameters';

export type Parsed = { help: string } | { input: Input<Parameters>; json: boolean };

const HELP_WIDTH = 100;
const isOption = (syntax: string): boolean => syntax.startsWith('-');

function parserFor({ name, summary, parameters, optionsComeFirst = false }: Command): Parser {
  const parser = new Parser(name).description(summary).exitOverride().configureHelp({ helpWidth: HELP_WIDTH });
  parser.passThroughOptions(optionsComeFirst);
  parser.configureOutput({ writeOut: () => undefined, writeErr: () => undefined });
  for (const { syntax, help } of Object.values(parameters)) {
    if (isOption(syntax)) parser.option(syntax, help);
    else parser.argument(syntax, help);
  }
  return parser.option('--json', 'print the result as JSON').helpOption('-h, --help', 'show this help');
}

export const helpOf = (command: Command): string =>
  `${parserFor(command).helpInformation()}\nExamples:\n${command.examples.map((line) => `  ${line}\n`).join('')}`;

export function parseArguments(command: Command, args: string[]): Parsed {
  const seeHelp = `See "${command.name} --help".`;
  const parser = parserFor(command);
  try {
    parser.parse(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.code === 'commander.helpDisplayed') return { help: helpOf(command) };
    const problem = error.message
      .replace(/^error: /, '')
      .replace(/\.$/, '')
      .replace('\n', ' ');
    const quoting =
      error.code === 'commander.unknownOption'
        ? ' If it is part of your text, quote the text and put -- before it.'
        : '';
    throw usage(`${problem}.${quoting} ${seeHelp}`);
  }
  const operands = [...(parser.processedArgs as unknown[])];
  const options: Record<string, unknown> = parser.opts();
  const input: Input<Parameters> = {};
  for (const [name, { syntax, schema }] of Object.entries(command.parameters)) {
    const checked = schema.safeParse(isOption(syntax) ? options[new Option(syntax).attributeName()] : operands.shift());
    if (!checked.success) throw usage(`${syntax.split(' ')[0]} ${checked.error.issues[0]?.message}. ${seeHelp}`);
    input[name] = checked.data;
  }
  return { input, json: options.json === true };
}
