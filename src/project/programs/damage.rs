//! Tools that destroy what hookd cannot look at, so that their words decide. To cover another, add
//! a row.

use super::effects::is_read_only;
use super::sign::{Sign, sign};
use crate::shell::{Arg, Call};

/// What a tool destroys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Damage {
    Database,
    Infrastructure,
    Volume,
    Storage,
    Disk,
}

#[rustfmt::skip]
const DATABASE: &[Sign] = &[
    sign("prisma", "migrate reset"),
    sign("prisma", "db push").with("--force-reset --accept-data-loss"),
    sign("rails rake", "")
        .with("db:drop db:drop:all db:reset db:purge db:migrate:reset db:schema:load \
               db:truncate_all db:seed:replant"),
    sign("manage.py django-admin django", "flush|reset_db|reset_schema"),
    sign("manage.py django-admin django", "migrate").with("zero"),
    sign("php sail", "artisan migrate:fresh|migrate:reset|migrate:refresh|db:wipe"),
    sign("artisan", "migrate:fresh|migrate:reset|migrate:refresh|db:wipe"),
    sign("php console symfony", "").with("doctrine:database:drop doctrine:schema:drop"),
    sign("alembic", "downgrade base"),
    sign("flask", "db downgrade base"),
    sign("sequelize sequelize-cli", "db:drop|db:migrate:undo:all"),
    sign("typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm",
        "schema:drop|schema:fresh|migration:fresh"),
    sign("knex", "migrate:rollback").with("--all"),
    sign("drizzle-kit", "push").with("--force"),
    sign("supabase", "db reset"),
    sign("mix", "ecto.drop|ecto.reset"),
    sign("diesel sqlx", "database|db reset|drop"),
    sign("cargo", "sqlx database|db reset|drop"),
    sign("dotnet", "ef database drop"),
    sign("flyway", "clean"),
    sign("mvn mvnw gradle gradlew", "").with("flyway:clean flywayClean liquibase:dropAll"),
    sign("liquibase", "drop-all|dropAll"),
    sign("dbmate migrate mysqladmin", "drop"),
    sign("migrate", "down").with("-all"),
    sign("make just task", "db-reset|db-drop|reset-db|drop-db|db:reset|db:drop"),
    sign("goose", "").with("reset"),
    sign("atlas", "schema clean"),
    sign("dropdb", ""),
    sign("mongorestore", "").with("--drop"),
    sign("pg_restore", "").with("--clean -c"),
    sign("heroku", "pg:reset"),
    sign("turso pscale", "db|database destroy|delete"),
    sign("firebase", "firestore:delete|database:remove"),
    sign("npm pnpm yarn bun", "").with("db:reset db:drop db:wipe migrate:reset migrate:fresh"),
];
#[rustfmt::skip]
const INFRASTRUCTURE: &[Sign] = &[
    sign("terraform tofu terragrunt pulumi cdk cdktf vagrant", "destroy"),
    sign("terraform tofu terragrunt", "apply").with("-destroy --destroy"),
    sign("terragrunt", "run-all|run destroy"),
    sign("pulumi", "down"),
    sign("pulumi", "stack rm").with("--force -f"),
    sign("serverless sls sst", "remove"),
    sign("sam eksctl kops", "delete"),
    sign("helm", "uninstall|delete|del"),
    sign("kubectl oc", "delete namespace*|ns|ns/*|node|nodes|crd*|customresourcedefinition*"),
    sign("kubectl oc", "delete all|deploy*|statefulset*|sts|secret*|service*|svc")
        .with("--all -A --all-namespaces"),
    sign("kubectl oc", "delete deploy*|statefulset*|sts|secret*|service*|svc|-f|-k")
        .with("prod production --namespace=prod --namespace=production"),
    sign("terraform tofu", "workspace delete").with("-force"),
    sign("doctl", "compute|kubernetes droplet|volume|cluster delete"),
    sign("aws", "ec2 terminate-instances|delete-volume|delete-vpc"),
    sign("aws", "rds|dynamodb|cloudformation delete-db-*|delete-table|delete-stack"),
    sign("aws", "eks|ecs|redshift|efs delete-cluster|delete-file-system"),
    sign("gcloud", "projects delete"),
    sign("gcloud", "sql|compute|container|spanner instances|databases|disks|clusters delete"),
    sign("az", "group|vm|aks delete"),
    sign("az", "sql|postgres|mysql db|server|flexible-server delete"),
    sign("remove-azresourcegroup", ""),
    sign("heroku", "apps:destroy|destroy"),
    sign("fly flyctl", "apps destroy"),
    sign("gh glab", "repo delete"),
];
#[rustfmt::skip]
const VOLUME: &[Sign] = &[
    sign("docker podman nerdctl", "volume rm|remove|prune"),
    sign("docker podman nerdctl", "system prune").with("--volumes"),
    sign("podman", "system reset"),
    sign("docker podman nerdctl", "compose down").with("-v --volumes"),
    sign("docker-compose podman-compose", "down").with("-v --volumes"),
    sign("kubectl oc", "delete pv|pv/*|pv,*|pvc*|persistentvolume*"),
    sign("fly flyctl", "volumes|volume destroy|delete"),
];
#[rustfmt::skip]
const STORAGE: &[Sign] = &[
    sign("aws", "s3 rb"),
    sign("aws", "s3 rm").with("--recursive"),
    sign("aws", "s3api delete-bucket"),
    sign("gsutil", "rm").with("-r -R"),
    sign("gsutil", "rb"),
    sign("gcloud", "storage rm").with("-r --recursive"),
    sign("gcloud", "storage buckets delete"),
    sign("az", "storage account|container|blob delete|delete-batch"),
    sign("rclone", "purge"),
    sign("bq", "rm").with("-r"),
];
#[rustfmt::skip]
const DISK: &[Sign] = &[
    sign("diskutil", "erase*|zeroDisk|secureErase|partitionDisk|reformat"),
    sign("format-volume clear-disk remove-partition diskpart lvremove vgremove pvremove", ""),
    sign("nvme", "format|sanitize"),
    sign("badblocks", "").with("-w"),
    sign("vssadmin", "delete"),
    sign("zfs zpool", "destroy"),
    sign("wsl", "").with("--unregister"),
];

/// How the names of disks start, below `/dev/`.
#[rustfmt::skip]
const DISK_NAMES: [&str; 11] = [
    "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/",
];
#[rustfmt::skip]
const PREVIEW_WORDS: [&str; 7] = [
    "--dryrun", "--preview-only", "--pretend", "--dump-sql", "--sql", "-whatif", "help",
];

impl Damage {
    pub(crate) fn from_call(call: &Call) -> Option<Self> {
        let tables = [
            (Self::Database, DATABASE),
            (Self::Infrastructure, INFRASTRUCTURE),
            (Self::Volume, VOLUME),
            (Self::Storage, STORAGE),
            (Self::Disk, DISK),
        ];
        if is_read_only(call) {
            return None;
        }
        let mut tables = tables.into_iter();
        let damage = match tables.find(|(_, signs)| signs.iter().any(|it| it.shows_in(call))) {
            Some((damage, _)) => damage,
            None if writes_disk(call) => Self::Disk,
            None => return None,
        };
        let is_harmless = is_preview(call) || (damage == Self::Database && is_for_tests(call));
        (!is_harmless).then_some(damage)
    }
}

pub(crate) fn is_disk(path: &str) -> bool {
    match path.strip_prefix("/dev/") {
        Some(name) => DISK_NAMES.iter().any(|start| name.starts_with(start)),
        None => path.to_ascii_lowercase().starts_with(r"\\.\physicaldrive"),
    }
}

/// For the programs that work on an image file as well as on a disk.
fn writes_disk(call: &Call) -> bool {
    let family = call.program.split(['.', '_']).next().unwrap_or_default();
    let writes = match family {
        "mkfs" | "mke2fs" | "mkswap" | "blkdiscard" | "pvcreate" => !call.has("-n"),
        "fdisk" | "sfdisk" | "gdisk" | "sgdisk" | "parted" => {
            !call.has("-l --list -p --print print -d --dump")
        }
        "wipefs" => call.has("-a -af -fa --all -o") && !call.has("-n --no-act"),
        "cryptsetup" => call.has("luksFormat erase"),
        "newfs" => true,
        "format" => return call.args.iter().any(is_drive),
        _ => false,
    };
    let mut args = call.args.iter();
    writes && args.any(|arg| is_disk(&arg.text) || arg.is_opaque())
}

fn is_drive(arg: &Arg) -> bool {
    arg.text.len() == "C:".len() && arg.text.ends_with(':')
}

fn is_preview(call: &Call) -> bool {
    for arg in &call.args {
        let word = arg.text.to_ascii_lowercase();
        let is_off = word.ends_with("=none") || word.ends_with("=false");
        if PREVIEW_WORDS.contains(&word.as_str()) || (word.starts_with("--dry-run") && !is_off) {
            return true;
        }
    }
    call.args.last().is_some_and(|last| last.text == "-h")
}

/// Whether a call names a database for tests, which exists to be reset.
fn is_for_tests(call: &Call) -> bool {
    let mut settings = call
        .variables()
        .filter(|(name, _)| name.ends_with("_ENV") || *name == "DATABASE_URL");
    settings.any(|(_, value)| names_tests(value))
        || call.args.iter().any(|arg| names_tests(&arg.text))
}

fn names_tests(text: &str) -> bool {
    text.split(['_', '-', '=', '/', '.'])
        .any(|word| matches!(word, "test" | "testing"))
}
