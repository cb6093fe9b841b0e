<#
.SYNOPSIS
Installs hookd.exe: one file, into one folder. It edits no profile and reports to nobody.
.PARAMETER From
The address or the folder of a release's files. Without one, hookd is built from the clone that holds this script.
.PARAMETER To
The folder to install into.
#>
param(
    [string] $From = '', # A release's own copy of this script has its address here.
    [string] $To = (Join-Path $HOME '.local/bin')
)

# In a scope of its own, so that `iex` leaves the caller's preferences as they were.
& {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'

    function Get-ReleaseFile([string] $Name, [string] $Folder) {
        $file = Join-Path $Folder $Name
        if ($From -match '://') {
            try { (New-Object Net.WebClient).DownloadFile("$($From.TrimEnd('/'))/$Name", $file) }
            catch { throw "could not get $Name from ${From}: $($_.Exception.GetBaseException().Message)" }
        } else {
            Copy-Item -LiteralPath (Join-Path $From $Name) -Destination $file
        }
        $file
    }

    function Get-Released([string] $Folder) {
        $name = 'hookd-x86_64-pc-windows-msvc.zip' # Windows on Arm runs it too.
        $sums = Get-Content -LiteralPath (Get-ReleaseFile 'SHA256SUMS' $Folder)
        $archive = Get-ReleaseFile $name $Folder
        if ($sums -notcontains "$((Get-FileHash -LiteralPath $archive -Algorithm SHA256).Hash)  $name") {
            throw "$name does not match its checksum, so nothing was installed"
        }
        Add-Type -AssemblyName System.IO.Compression.FileSystem
        [IO.Compression.ZipFile]::ExtractToDirectory($archive, $Folder)
    }

    function Get-Built([string] $Folder) {
        if (-not $PSScriptRoot -or -not (Test-Path -LiteralPath "$PSScriptRoot/build.sh")) {
            throw 'this script is not in a clone: name a release with -From'
        }
        if (-not (Get-Command cargo -ErrorAction Ignore)) { throw 'building hookd needs Rust, and cargo is not on PATH' }
        $clone = Split-Path $PSScriptRoot
        cargo rustc --locked --release --bin hookd --manifest-path "$clone/Cargo.toml" --target-dir "$clone/target" `
            '--' -C target-feature=+crt-static
        if ($LASTEXITCODE -ne 0) { throw 'the build failed, so nothing was installed' }
        Copy-Item -LiteralPath "$clone/target/release/hookd.exe" -Destination $Folder
    }

    $place = [IO.Directory]::CreateDirectory($ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($To))
    $work = $place.CreateSubdirectory(".hookd.$([guid]::NewGuid())").FullName
    $new, $old = (Join-Path $work 'hookd.exe'), (Join-Path $work 'old.exe')
    $program = Join-Path $place.FullName 'hookd.exe'
    try {
        if ($From) { Get-Released $work } else { Get-Built $work }
        $version = & $new --version
        if ($LASTEXITCODE -ne 0) { throw 'the new hookd does not run on this machine, so nothing was installed' }
        # Windows cannot overwrite a program that an agent is running, but it can move it aside.
        if ([IO.File]::Exists($program)) { [IO.File]::Move($program, $old) }
        [IO.File]::Move($new, $program)
    } finally {
        if ([IO.File]::Exists($old) -and -not [IO.File]::Exists($program)) { [IO.File]::Move($old, $program) }
        # What is still running stays until the next install.
        foreach ($left in $place.GetDirectories('.hookd.*')) {
            Remove-Item -LiteralPath $left.FullName -Recurse -Force -ErrorAction Ignore
        }
    }

    "Installed $version as $program"
    $found = Get-Command hookd -CommandType Application -ErrorAction Ignore | Select-Object -First 1
    if (-not $found) {
        "Add $($place.FullName) to Path, under 'Edit environment variables for your account', and open a new terminal."
    } elseif ($found.Source -ne $program) {
        "Path leads to $($found.Source) first: remove that, or put $($place.FullName) before it."
    }
    'Next, in your repository: hookd init'
}
