// The scripts through which Windows' own shells reach our programs.

/** In which a PowerShell script hands over its arguments, as JSON. */
export const ARGUMENTS_VARIABLE = 'VELA_ARGUMENTS';

const CHCP = String.raw`%SystemRoot%\System32\chcp.com`;

/**
 * A batch file that sets the variables, and `defaults` where they are unset, and then runs a line that may use them.
 * cmd.exe reads it in the console's code page, so that is UTF-8 while paths in other scripts are read.
 */
export function batchFile(
  notice: string,
  { variables, defaults = {} }: Partial<Record<'variables' | 'defaults', Record<string, string>>>,
  line: string,
): string {
  const set = ([name, value]: [string, string]): string => `set "${name}=${value.replaceAll('%', '%%')}"`;
  const settings = [
    ...Object.entries(variables ?? {}).map(set),
    ...Object.entries(defaults).map((entry) => `if not defined ${entry[0]} ${set(entry)}`),
  ];
  // chcp would otherwise consume the command's input.
  const inUtf8 = [
    `for /f "tokens=2 delims=:." %%p in ('${CHCP} ^<nul') do set "VELA_PAGE=%%p"`,
    `${CHCP} 65001 <nul >nul`,
    ...settings,
    `${CHCP} %VELA_PAGE% <nul >nul`,
  ];
  const isAscii = /^[ -~]*$/.test(settings.join(''));
  const start = ['@echo off', `rem ${notice}`, 'setlocal DisableDelayedExpansion'];
  return [...start, ...(isAscii ? settings : inUtf8), line, ''].join('\r\n');
}

/**
 * Stands beside a batch file of the same name, and PowerShell prefers it. On a command line, cmd.exe would cut an
 * argument at its first newline and Windows PowerShell would drop its quotes, so they go by the environment.
 */
export const powerShellScript = (notice: string): string =>
  `# ${notice}
using namespace System.Management.Automation.Language
# PowerShell keeps the first bare -- for itself, and reads 007, a,b and @parent as values. What was typed puts them back.
$name = [IO.Path]::GetFileNameWithoutExtension($PSCommandPath)
$line = [Parser]::ParseInput("$((Get-PSCallStack)[1].Position.Text)", [ref]$null, [ref]$null)
$call = $line.Find({ $args[0] -is [CommandAst] -and $args[0].CommandElements[0].Extent.Text -like "*$name*" }, $true)
$typed = @($call.CommandElements | Select-Object -Skip 1)
$values = [Collections.ArrayList]$args
$dashes = [Array]::IndexOf(@($typed | ForEach-Object { $_.Extent.Text }), '--')
if ($dashes -ge 0) { $values.Insert([Math]::Min($dashes, $values.Count), '--') }
$words = for ($at = 0; $at -lt $values.Count; $at++) {
  $isLiteral = $values.Count -eq $typed.Count -and
    ($typed[$at].GetType() -in [ConstantExpressionAst], [ArrayLiteralAst] -or $typed[$at].Extent.Text -eq '@parent')
  if ($isLiteral) { $typed[$at].Extent.Text } else { $values[$at] | ForEach-Object { "$_" } }
}
$batch = [IO.Path]::ChangeExtension($PSCommandPath, 'cmd')
$encodings = $global:OutputEncoding, [Console]::OutputEncoding
try {
  $env:${ARGUMENTS_VARIABLE} = ConvertTo-Json -Compress -InputObject @($words)
  $global:OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new()
  if ($MyInvocation.ExpectingInput) { $input | & $batch } else { & $batch }
} finally {
  $env:${ARGUMENTS_VARIABLE} = $null
  $global:OutputEncoding, [Console]::OutputEncoding = $encodings
}
exit $LASTEXITCODE
`.replaceAll('\n', '\r\n');
