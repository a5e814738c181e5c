# Completion of skillpm for PowerShell.
Register-ArgumentCompleter -Native -CommandName skillpm -ScriptBlock {
    param($current, $command, $cursor)
    $words = @($command.CommandElements | Select-Object -Skip 1 |
        Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text })
    $encoding = [Console]::OutputEncoding
    try {
        [Console]::OutputEncoding = [Text.UTF8Encoding]::new()
        $lines = @(skillpm __complete @words "--word=$current" 2>$null)
    } finally {
        [Console]::OutputEncoding = $encoding
    }
    # Given nothing, PowerShell completes file names.
    $lines | Where-Object { $_ -ne ':files' } | ForEach-Object {
        $value, $description = $_ -split "`t", 2
        $text = $value
        if ($value -match '[^\w=.-]') {
            $text = "'" + [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($value) + "'"
        }
        if (-not $description) { $description = $value }
        [Management.Automation.CompletionResult]::new($text, $value, 'ParameterValue', $description)
    }
}
