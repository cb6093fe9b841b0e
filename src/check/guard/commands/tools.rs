//! Tools whose damage cannot be looked up, so that their words decide. To cover another, add a row.

use super::files::is_disk;
use crate::check::guard::report::GuardReport;
use crate::check::guard::rules::{DATABASE, DISK, INFRASTRUCTURE, Rule, STORAGE, VOLUME};
use crate::project::programs;
use crate::shell::{Arg, Call, after_words, listed};

/// The rule, the programs, their subcommand as [`after_words`] reads it, and options of which one
/// must be given.
type Row = (&'static Rule, &'static str, &'static str, &'static str);

#[rustfmt::skip]
const TOOLS: &[Row] = &[
    (DATABASE, "prisma", "migrate reset", ""),
    (DATABASE, "prisma", "db push", "--force-reset --accept-data-loss"),
    (DATABASE, "rails rake", "", "db:drop db:drop:all db:reset db:purge db:migrate:reset db:schema:load db:truncate_all db:seed:replant"),
    (DATABASE, "manage.py django-admin django", "flush|reset_db|reset_schema", ""),
    (DATABASE, "manage.py django-admin django", "migrate", "zero"),
    (DATABASE, "php sail", "artisan migrate:fresh|migrate:reset|migrate:refresh|db:wipe", ""),
    (DATABASE, "artisan", "migrate:fresh|migrate:reset|migrate:refresh|db:wipe", ""),
    (DATABASE, "php console symfony", "", "doctrine:database:drop doctrine:schema:drop"),
    (DATABASE, "alembic", "downgrade base", ""),
    (DATABASE, "flask", "db downgrade base", ""),
    (DATABASE, "sequelize sequelize-cli", "db:drop|db:migrate:undo:all", ""),
    (DATABASE, "typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm", "schema:drop|schema:fresh|migration:fresh", ""),
    (DATABASE, "knex", "migrate:rollback", "--all"),
    (DATABASE, "drizzle-kit", "push", "--force"),
    (DATABASE, "supabase", "db reset", ""),
    (DATABASE, "mix", "ecto.drop|ecto.reset", ""),
    (DATABASE, "diesel sqlx", "database|db reset|drop", ""),
    (DATABASE, "cargo", "sqlx database|db reset|drop", ""),
    (DATABASE, "dotnet", "ef database drop", ""),
    (DATABASE, "flyway", "clean", ""),
    (DATABASE, "mvn mvnw gradle gradlew", "", "flyway:clean flywayClean liquibase:dropAll"),
    (DATABASE, "liquibase", "drop-all|dropAll", ""),
    (DATABASE, "dbmate migrate mysqladmin", "drop", ""),
    (DATABASE, "migrate", "down", "-all"),
    (DATABASE, "make just task", "db-reset|db-drop|reset-db|drop-db|db:reset|db:drop", ""),
    (DATABASE, "goose", "", "reset"),
    (DATABASE, "atlas", "schema clean", ""),
    (DATABASE, "dropdb", "", ""),
    (DATABASE, "mongorestore", "", "--drop"),
    (DATABASE, "pg_restore", "", "--clean -c"),
    (DATABASE, "heroku", "pg:reset", ""),
    (DATABASE, "turso pscale", "db|database destroy|delete", ""),
    (DATABASE, "firebase", "firestore:delete|database:remove", ""),
    (DATABASE, "npm pnpm yarn bun", "", "db:reset db:drop db:wipe migrate:reset migrate:fresh"),

    (INFRASTRUCTURE, "terraform tofu terragrunt pulumi cdk cdktf vagrant", "destroy", ""),
    (INFRASTRUCTURE, "terraform tofu terragrunt", "apply", "-destroy --destroy"),
    (INFRASTRUCTURE, "terragrunt", "run-all|run destroy", ""),
    (INFRASTRUCTURE, "pulumi", "down", ""),
    (INFRASTRUCTURE, "pulumi", "stack rm", "--force -f"),
    (INFRASTRUCTURE, "serverless sls sst", "remove", ""),
    (INFRASTRUCTURE, "sam eksctl kops", "delete", ""),
    (INFRASTRUCTURE, "helm", "uninstall|delete|del", ""),
    (INFRASTRUCTURE, "kubectl oc", "delete namespace*|ns|ns/*|node|nodes|crd*|customresourcedefinition*", ""),
    (INFRASTRUCTURE, "kubectl oc", "delete all|deploy*|statefulset*|sts|secret*|service*|svc", "--all -A --all-namespaces"),
    (INFRASTRUCTURE, "kubectl oc", "delete deploy*|statefulset*|sts|secret*|service*|svc|-f|-k", "prod production --namespace=prod --namespace=production"),
    (INFRASTRUCTURE, "terraform tofu", "workspace delete", "-force"),
    (INFRASTRUCTURE, "doctl", "compute|kubernetes droplet|volume|cluster delete", ""),
    (INFRASTRUCTURE, "aws", "ec2 terminate-instances|delete-volume|delete-vpc", ""),
    (INFRASTRUCTURE, "aws", "rds|dynamodb|cloudformation|eks|ecs|redshift|efs delete-db-*|delete-table|delete-stack|delete-cluster|delete-file-system", ""),
    (INFRASTRUCTURE, "gcloud", "projects delete", ""),
    (INFRASTRUCTURE, "gcloud", "sql|compute|container|spanner instances|databases|disks|clusters delete", ""),
    (INFRASTRUCTURE, "az", "group|vm|aks delete", ""),
    (INFRASTRUCTURE, "az", "sql|postgres|mysql db|server|flexible-server delete", ""),
    (INFRASTRUCTURE, "remove-azresourcegroup", "", ""),
    (INFRASTRUCTURE, "heroku", "apps:destroy|destroy", ""),
    (INFRASTRUCTURE, "fly flyctl", "apps destroy", ""),
    (INFRASTRUCTURE, "gh glab", "repo delete", ""),

    (VOLUME, "docker podman nerdctl", "volume rm|remove|prune", ""),
    (VOLUME, "docker podman nerdctl", "system prune", "--volumes"),
    (VOLUME, "podman", "system reset", ""),
    (VOLUME, "docker podman nerdctl", "compose down", "-v --volumes"),
    (VOLUME, "docker-compose podman-compose", "down", "-v --volumes"),
    (VOLUME, "kubectl oc", "delete pv|pv/*|pv,*|pvc*|persistentvolume*", ""),
    (VOLUME, "fly flyctl", "volumes|volume destroy|delete", ""),

    (STORAGE, "aws", "s3 rb", ""),
    (STORAGE, "aws", "s3 rm", "--recursive"),
    (STORAGE, "aws", "s3api delete-bucket", ""),
    (STORAGE, "gsutil", "rm", "-r -R"),
    (STORAGE, "gsutil", "rb", ""),
    (STORAGE, "gcloud", "storage rm", "-r --recursive"),
    (STORAGE, "gcloud", "storage buckets delete", ""),
    (STORAGE, "az", "storage account|container|blob delete|delete-batch", ""),
    (STORAGE, "rclone", "purge", ""),
    (STORAGE, "bq", "rm", "-r"),

    (DISK, "diskutil", "erase*|zeroDisk|secureErase|partitionDisk|reformat", ""),
    (DISK, "format-volume clear-disk remove-partition diskpart lvremove vgremove pvremove", "", ""),
    (DISK, "nvme", "format|sanitize", ""),
    (DISK, "badblocks", "", "-w"),
    (DISK, "vssadmin", "delete", ""),
    (DISK, "zfs zpool", "destroy", ""),
];

/// Programs that write to the disk that they are given, and the arguments with which they only
/// look.
const DISK_WRITERS: &[(&str, &str)] = &[
    ("mkfs mke2fs mkswap blkdiscard pvcreate", "-n"),
    (
        "fdisk sfdisk gdisk sgdisk parted",
        "-l --list -p --print print -d --dump",
    ),
];

pub(crate) fn judge(call: &Call, report: &mut GuardReport) {
    if programs::is_read_only(call) {
        return;
    }
    let is_given = |names: &str| {
        call.args.iter().any(|arg| {
            let in_cluster = |name: &str| {
                name.len() == 2 && is_cluster(&arg.text) && arg.text.contains(&name[1..])
            };
            listed(names, arg.text.trim_end_matches("=true")) || names.split(' ').any(in_cluster)
        })
    };
    let matched = TOOLS.iter().find(|(_, programs, words, options)| {
        call.is(programs)
            && after_words(&call.args, words).is_some()
            && (options.is_empty() || is_given(options))
    });
    let rule = matched
        .map(|row| row.0)
        .or_else(|| writes_disk(call).then_some(DISK));
    let Some(rule) =
        rule.filter(|rule| !(is_preview(call) || (*rule == DATABASE && is_for_tests(call))))
    else {
        return;
    };
    let harm = match rule {
        _ if rule == DATABASE => "would erase a database",
        _ if rule == VOLUME => "would delete volumes and the data in them",
        _ if rule == STORAGE => "would delete stored objects",
        _ if rule == DISK => "would erase a disk",
        _ => "would destroy live resources and their data",
    };
    report.block(rule, call, harm);
}

fn is_cluster(arg: &str) -> bool {
    (2..=4).contains(&arg.len())
        && arg.starts_with('-')
        && arg[1..].bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn writes_disk(call: &Call) -> bool {
    let family = call.program.split(['.', '_']).next().unwrap_or("");
    let writes = DISK_WRITERS
        .iter()
        .any(|(programs, looks)| listed(programs, family) && !call.has(looks))
        || (family == "wipefs" && call.has("-a -af -fa --all -o") && !call.has("-n --no-act"))
        || (family == "cryptsetup" && call.has("luksFormat erase"))
        || family == "newfs";
    let is_drive = |arg: &Arg| arg.text.len() == 2 && arg.text.ends_with(':');
    (writes
        && call
            .args
            .iter()
            .any(|arg| is_disk(&arg.text) || arg.is_opaque()))
        || (family == "format" && call.args.iter().any(is_drive))
}

fn is_preview(call: &Call) -> bool {
    call.args.iter().any(|arg| {
        let arg = arg.text.to_ascii_lowercase();
        listed(
            "--dryrun --preview-only --pretend --dump-sql --sql -whatif help",
            &arg,
        ) || (arg.starts_with("--dry-run") && !arg.ends_with("=none") && !arg.ends_with("=false"))
    }) || call.args.last().is_some_and(|last| last.text == "-h")
}

/// Test databases exist to be reset.
fn is_for_tests(call: &Call) -> bool {
    let names_tests = |value: &str| {
        value
            .split(['_', '-', '=', '/', '.'])
            .any(|word| listed("test testing", word))
    };
    call.variables().any(|(name, value)| {
        (name.ends_with("_ENV") || name == "DATABASE_URL") && names_tests(value)
    }) || call.args.iter().any(|arg| names_tests(&arg.text))
}
