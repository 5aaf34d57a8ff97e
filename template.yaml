AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: clipferry. Send a Telegram bot a link, get the video back.

# The bot token and the webhook secret are SecureString parameters under /clipferry/<stack name>/.
# Functions are told their names, and read them at run time.

Parameters:
  Access:
    Type: String
    Default: allowlist
    AllowedValues: [allowlist, open]
    Description: Who is served. With open, anyone who finds the bot runs up your bill.
  AdminIds:
    Type: String
    Default: ""
    AllowedPattern: '^ *(\d{1,16} *(, *\d{1,16} *){0,49})?$'
    ConstraintDescription: must be up to 50 numeric Telegram user ids, separated by commas
    Description: Telegram user ids, separated by commas. The bot tells a stranger theirs.
  GroupMembers:
    Type: String
    Default: "off"
    AllowedValues: ["off", "on"]
    Description: With on, the members of an allowed group may also use the bot in private.
  DailyLinks:
    Type: Number
    Default: 200
    MinValue: 0
    MaxValue: 2000
    Description: The links that one user may send in a day (UTC). Admins have no limit, and 0 is none.
  DailyBytes:
    Type: Number
    Default: 10000000000
    MinValue: 0
    Description: After uploading this much in a day (UTC), the bot sends only known videos. 0 is no limit.
  UserSharePercent:
    Type: Number
    Default: 20
    MinValue: 0
    MaxValue: 10000
    Description: The bytes fetched for one user in a day, as a percentage of DailyBytes. Admins have no limit, and 0 is none.
  UserShareSeconds:
    Type: Number
    Default: 3600
    MinValue: 0
    MaxValue: 259200  # Three downloaders for the whole day.
    Description: The downloader time that one user's links may take in a day. Admins have no limit, and 0 is none.
  StorageChatId:
    Type: String
    Default: ""
    AllowedPattern: '^(-?[1-9]\d{0,15})?$'
    ConstraintDescription: must be a numeric Telegram chat id
    Description: A private channel where the bot may post. Inline mode uploads new videos there first.
  Scale:
    Type: String
    Default: standard
    AllowedValues: [standard, small]
    Description: Choose small on a new account, whose Lambda quota of 10 allows no reserving.
  MaxMemoryMb:
    Type: Number
    Default: 3008  # The most that a new account may have, unless it is capped at 512.
    MinValue: 512
    MaxValue: 10240
    Description: The downloader's memory, which no function exceeds. Choose 512 if your account caps Lambda there.
  PaceOverallPerSecond:
    Type: Number
    Default: 27
    MinValue: 2
    MaxValue: 300
    Description: Messages and edits a second, over all chats. Telegram allows about 30.
  PaceGroupPerMinute:
    Type: Number
    Default: 19
    MinValue: 10
    MaxValue: 600
    Description: Messages and edits in any minute in one group. Telegram allows 20.
  PaceChatPerMinute:
    Type: Number
    Default: 57
    MinValue: 1
    MaxValue: 6000
    Description: The steady rate in any one chat. Telegram allows about one a second.
  PaceChatBurst:
    Type: Number
    Default: 4
    MinValue: 1
    MaxValue: 100
    Description: How many messages a quiet chat may get at once.
  MaxUploadBytes:
    Type: Number
    Default: 50000000
    MinValue: 10000
    MaxValue: 2000000000
    Description: The largest file sent. Telegram takes 50 MB; a self-hosted Bot API server, 2 GB.
  MaxParts:
    Type: Number
    Default: 24  # Four hours at 570 kbit/s take 22 parts of 50 MB, and half of a user's daily share.
    MinValue: 1
    MaxValue: 50  # MAX_PARTS in the code. A post of ten such videos must fit in one record.
    Description: The most parts that a video is cut into for a private chat.
  MaxPartsInGroup:
    Type: Number
    Default: 3
    MinValue: 1
    MaxValue: 50
    Description: The most parts that a video is cut into for a group or a channel.
  MaxDownloadBytes:
    Type: Number
    Default: 2000000000
    MinValue: 10000
    MaxValue: 3000000000  # A third of the downloader's disk: the source, its remux and its parts.
    Description: The most that is fetched for one link, before it is made to fit.
  MaxDurationSeconds:
    Type: Number
    Default: 14400
    MinValue: 1
    MaxValue: 86400
    Description: The longest video or clip that is sent.
  UploadSeconds:
    Type: Number
    Default: 120
    MinValue: 60
    MaxValue: 900
    Description: The sender's timeout. Raise it to 900 for 2 GB uploads.
  TelegramApiUrl:
    Type: String
    Default: https://api.telegram.org
    AllowedPattern: '^https?://\S{1,200}$'
    Description: The Bot API server. One that you host yourself takes uploads of 2 GB.
  AllowedSources:
    Type: String
    Default: ""
    AllowedPattern: '^([^\s,]+:\d{1,5}(,[^\s,]+:\d{1,5})*)?$'
    ConstraintDescription: must be HOST:PORT pairs, separated by commas
    Description: Private addresses, as HOST:PORT, that the downloader may reach all the same.
  YtDlpUpdates:
    Type: String
    Default: stable
    AllowedValues: [stable, nightly, "off"]
    Description: Which releases of yt-dlp are taken up without a deploy. Fixes reach nightly first.
  PackageIndexUrl:
    Type: String
    Default: https://pypi.org/simple
    AllowedPattern: '^(https://[^\s/@?#]{1,100}|http://127\.0\.0\.1:\d{1,5})(/[^\s?#]{0,100})?$'
    ConstraintDescription: must be an https address, with no password or query
    Description: Where new releases come from. It must serve the JSON simple API.
  LeaseSeconds:
    Type: Number
    Default: 30
    MinValue: 3
    MaxValue: 60
    Description: How long a killed function keeps its message and its leases from the others.
  Traces:
    Type: String
    Default: xray
    AllowedPattern: '^(xray|off|https?://[^\s@]{1,200})$'
    ConstraintDescription: must be xray, off, or the address of an OTLP/HTTP traces endpoint
    Description: Where traces go. xray, off, or an OTLP address such as https://collector.example/v1/traces.
  ProbeMinutes:
    Type: Number
    Default: 5
    MinValue: 0
    MaxValue: 5
    Description: How often a synthetic command goes through the whole bot. 0 is never, and drops its alarm.
  ProbeChatId:
    Type: String
    Default: ""
    AllowedPattern: '^(-?[1-9]\d{0,15})?$'
    ConstraintDescription: must be a numeric Telegram chat id
    Description: A chat where the synthetic command edits one message. Without one, it calls getMyCommands.
  AlarmEmail:
    Type: String
    Default: ""
    AllowedPattern: '^([^@\s]+@[^@\s]+)?$'
    ConstraintDescription: must be one e-mail address
    Description: Where pages go. Nothing arrives until you confirm the subscription.
  AlarmUrl:
    Type: String
    Default: ""
    NoEcho: true  # It holds the integration's key.
    AllowedPattern: '^(https://\S{1,1000})?$'
    ConstraintDescription: must be an https address
    Description: An endpoint for pages, such as the CloudWatch integration of PagerDuty or Opsgenie.
  NoticeEmail:
    Type: String
    Default: ""
    AllowedPattern: '^([^@\s]+@[^@\s]+)?$'
    ConstraintDescription: must be one e-mail address
    Description: Where the alarms go that can wait for the morning, and the budget's warnings.
  NoticeUrl:
    Type: String
    Default: ""
    NoEcho: true
    AllowedPattern: '^(https://\S{1,1000})?$'
    ConstraintDescription: must be an https address
    Description: An endpoint for the same notices.
  MonthlyBudgetUsd:
    Type: Number
    Default: 0
    MinValue: 0
    MaxValue: 1000000
    Description: Sends a notice as the whole account's bill nears this. It stops nothing. 0 is no budget.
  Stage:
    Type: String
    Default: dev
    AllowedValues: [dev, prod]
    Description: With prod, the table has point-in-time recovery and outlives the stack.
  LogRetentionDays:
    Type: Number
    Default: 14
    AllowedValues: [1, 3, 7, 14, 30, 90, 365]
    Description: How long logs are kept.

Mappings:
  # The most instances that each queue may start. Under small they add up to 9, so that ingress
  # has a slot, which only the scheduler's and the updater's short runs share. Under standard the
  # sender reserves more than its queues can start, because a throttled invocation spends one of its
  # message's receives.
  Concurrency:
    standard: {Updates: 10, Downloads: 20, Outbound: 25, Broadcasts: 8, SenderReserved: 36}
    small: {Updates: 2, Downloads: 3, Outbound: 2, Broadcasts: 2, SenderReserved: 0}

Conditions:
  CanReserve: !Equals [!Ref Scale, standard]
  UpdatesYtDlp: !Not [!Equals [!Ref YtDlpUpdates, "off"]]
  UsesXRay: !Equals [!Ref Traces, xray]
  Probes: !Not [!Equals [!Ref ProbeMinutes, "0"]]
  HasNoProbe: !Equals [!Ref ProbeMinutes, "0"]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasAlarmUrl: !Not [!Equals [!Ref AlarmUrl, ""]]
  HasNoticeEmail: !Not [!Equals [!Ref NoticeEmail, ""]]
  HasNoticeUrl: !Not [!Equals [!Ref NoticeUrl, ""]]
  HasBudget: !Not [!Equals [!Ref MonthlyBudgetUsd, "0"]]
  # CloudFormation has AWS::Budgets::Budget only in these regions. One Or takes at most ten.
  RegionHasBudgetType: !Or
    - !Or
      - !Equals [!Ref AWS::Region, ap-northeast-1]
      - !Equals [!Ref AWS::Region, ap-northeast-2]
      - !Equals [!Ref AWS::Region, ap-south-1]
      - !Equals [!Ref AWS::Region, ap-southeast-1]
      - !Equals [!Ref AWS::Region, ap-southeast-2]
      - !Equals [!Ref AWS::Region, ca-central-1]
      - !Equals [!Ref AWS::Region, cn-north-1]
      - !Equals [!Ref AWS::Region, cn-northwest-1]
      - !Equals [!Ref AWS::Region, eu-central-1]
    - !Or
      - !Equals [!Ref AWS::Region, eu-west-1]
      - !Equals [!Ref AWS::Region, eu-west-2]
      - !Equals [!Ref AWS::Region, eu-west-3]
      - !Equals [!Ref AWS::Region, me-south-1]
      - !Equals [!Ref AWS::Region, sa-east-1]
      - !Equals [!Ref AWS::Region, us-east-1]
      - !Equals [!Ref AWS::Region, us-east-2]
      - !Equals [!Ref AWS::Region, us-west-1]
      - !Equals [!Ref AWS::Region, us-west-2]
  HasNativeBudget: !And [!Condition HasBudget, !Condition RegionHasBudgetType]
  HasCustomBudget: !And [!Condition HasBudget, !Not [!Condition RegionHasBudgetType]]
  IsProd: !Equals [!Ref Stage, prod]

Globals:
  Function:
    CodeUri: functions/
    Runtime: python3.13
    Architectures: [x86_64]  # SAM does not tell a layer's makefile the architecture.
    MemorySize: 512  # The least that MaxMemoryMb allows.
    Layers: [!Ref LibrariesLayer]
    Environment:
      Variables:
        CHAT_HASH_KEY: !Ref AWS::StackId  # It ends in a random id, which the logs never show.
        AWS_ENDPOINT_URL: !Ref AWS::NoValue  # `sam local` passes on only what is declared.
        PYDANTIC_DISABLE_PLUGINS: __all__  # Looking for them slows a cold start.
        TRACES: !Ref Traces
        OTLP_HEADERS_NAME: !Sub /clipferry/${AWS::StackName}/otlp-headers
        STACK_NAME: !Ref AWS::StackName

Resources:
  # ---- Ingress: takes Telegram's webhook calls and queues them.

  WebhookApi:
    Type: AWS::Serverless::HttpApi
    # checkov:skip=CKV_AWS_95:Anyone could run up the bill for such a log.
    Properties:
      DefaultRouteSettings:  # Bounds what a stranger who finds the address can cost.
        ThrottlingRateLimit: 100
        ThrottlingBurstLimit: 200

  IngressFunction:
    Type: AWS::Serverless::Function
    # checkov:skip=CKV_AWS_115:A new account's quota allows no reserving.
    # checkov:skip=CKV_AWS_116:Telegram repeats a call that fails.
    # checkov:skip=CKV_AWS_117:It needs the internet, and a NAT gateway bills while idle.
    # checkov:skip=CKV_AWS_173:The environment holds no credential.
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: clipferry.handlers.ingress.handler
      Role: !GetAtt IngressRole.Arn
      Timeout: 10
      Tracing: !If [UsesXRay, Active, PassThrough]  # Untraced, it would queue each update as not sampled.
      LoggingConfig: {LogGroup: !Ref IngressLogs}
      Environment:
        Variables:
          POWERTOOLS_SERVICE_NAME: ingress
          WEBHOOK_SECRET_NAME: !Sub /clipferry/${AWS::StackName}/webhook-secret
          UPDATES_QUEUE_URL: !Ref UpdatesQueue
          TABLE_NAME: !Ref Table
      Events:
        Webhook:
          Type: HttpApi
          Properties: {ApiId: !Ref WebhookApi, Method: POST, Path: /webhook}
        Alive:
          Type: HttpApi
          Properties: {ApiId: !Ref WebhookApi, Method: GET, Path: /healthz}
        Ready:
          Type: HttpApi
          Properties: {ApiId: !Ref WebhookApi, Method: GET, Path: /readyz}

  IngressRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Sid: RunOnLambda, Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref TracesPolicy]
      Policies:
        - PolicyName: ingress
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt IngressLogs.Arn
              - Sid: ReadWebhookSecret
                Effect: Allow
                Action: ssm:GetParameter
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/clipferry/${AWS::StackName}/webhook-secret
              - Sid: QueueUpdates
                Effect: Allow
                Action: [sqs:SendMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt UpdatesQueue.Arn
              - Sid: CheckTable
                Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: ["pause#*"]

  IngressLogs:
    Type: AWS::Logs::LogGroup
    # checkov:skip=CKV_AWS_158:Logs hold no secret or user's text, and a key bills while idle.
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  # ---- Worker: decides what each update means.

  UpdatesQueue:
    Type: AWS::SQS::Queue
    # checkov:skip=CKV_AWS_27:SQS's own key encrypts it.
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600  # 14 days, the most that SQS allows.
      VisibilityTimeout: 20  # No less than the function's timeout.
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt UpdatesDeadLetters.Arn
        maxReceiveCount: 1000  # Only a backstop: each wait spends a receive.

  UpdatesDeadLetters:
    Type: AWS::SQS::Queue
    # checkov:skip=CKV_AWS_27:SQS's own key encrypts it.
    Properties: {FifoQueue: true, SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  WorkerFunction:
    Type: AWS::Serverless::Function
    # checkov:skip=CKV_AWS_115:A new account's quota allows no reserving.
    # checkov:skip=CKV_AWS_116:Its queue has the dead-letter queue.
    # checkov:skip=CKV_AWS_117:It needs the internet, and a NAT gateway bills while idle.
    # checkov:skip=CKV_AWS_173:The environment holds no credential.
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: clipferry.handlers.worker.handler
      Role: !GetAtt WorkerRole.Arn
      Timeout: 15
      Tracing: !If [UsesXRay, Active, PassThrough]
      LoggingConfig: {LogGroup: !Ref WorkerLogs}
      Environment:
        Variables:
          POWERTOOLS_SERVICE_NAME: worker
          ACCESS: !Ref Access
          ADMIN_IDS: !Ref AdminIds
          GROUP_MEMBERS: !Ref GroupMembers
          DAILY_LINKS: !Ref DailyLinks
          DAILY_BYTES: !Ref DailyBytes
          USER_SHARE_PERCENT: !Ref UserSharePercent
          USER_SHARE_SECONDS: !Ref UserShareSeconds
          DOWNLOADERS: !FindInMap [Concurrency, !Ref Scale, Downloads]
          BROADCASTS_QUEUE_URL: !Ref BroadcastsQueue
          BROADCAST_SENDERS: !FindInMap [Concurrency, !Ref Scale, Broadcasts]
          PACE_OVERALL_PER_SECOND: !Ref PaceOverallPerSecond
          STORAGE_CHAT_ID: !Ref StorageChatId
          SITE_RULES_PATH: !Sub /clipferry/${AWS::StackName}/sites
          LEASE_SECONDS: !Ref LeaseSeconds
          MAX_UPLOAD_BYTES: !Ref MaxUploadBytes
          MAX_PARTS: !Ref MaxParts
          MAX_PARTS_IN_GROUP: !Ref MaxPartsInGroup
          TELEGRAM_API_URL: !Ref TelegramApiUrl
          BOT_TOKEN_NAME: !Sub /clipferry/${AWS::StackName}/bot-token
          TABLE_NAME: !Ref Table
          UPDATES_QUEUE_URL: !Ref UpdatesQueue
          DOWNLOADS_QUEUE_URL: !Ref DownloadsQueue
          OUTBOUND_QUEUE_URL: !Ref OutboundQueue
          DEAD_LETTERS_URL: !Ref UpdatesDeadLetters
      Events:
        Updates:
          Type: SQS
          Properties:
            Queue: !GetAtt UpdatesQueue.Arn
            BatchSize: 1  # A batch would run unrelated chats one after another.
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !FindInMap [Concurrency, !Ref Scale, Updates]

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Sid: RunOnLambda, Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref TracesPolicy]
      Policies:
        - PolicyName: worker
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt WorkerLogs.Arn
              - Sid: ConsumeUpdates
                Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: !GetAtt UpdatesQueue.Arn
              - Sid: QueueWork
                Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt DownloadsQueue.Arn, !GetAtt OutboundQueue.Arn, !GetAtt UpdatesDeadLetters.Arn]
              - Sid: KeepRecords
                Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:DeleteItem, dynamodb:BatchWriteItem]
                Resource: !GetAtt Table.Arn
              - Sid: FeedBroadcasts
                Effect: Allow
                Action: [sqs:SendMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt BroadcastsQueue.Arn
              - Sid: ListRecords
                Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub ${Table.Arn}/index/lists
              - Sid: ListOlderProfiles  # Those of the first release are in no list of the index.
                Effect: Allow
                Action: dynamodb:Scan
                Resource: !GetAtt Table.Arn
              - Sid: ReadSiteRules  # A barred site's known links never reach the downloader.
                Effect: Allow
                Action: ssm:GetParametersByPath
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/clipferry/${AWS::StackName}/sites
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/clipferry/${AWS::StackName}/sites/*
              - Sid: ReadBotToken
                Effect: Allow
                Action: ssm:GetParameter
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/clipferry/${AWS::StackName}/bot-token

  WorkerLogs:
    Type: AWS::Logs::LogGroup
    # checkov:skip=CKV_AWS_158:Logs hold no secret or user's text, and a key bills while idle.
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  # ---- Downloader: the only function that runs on strangers' bytes. Assume that it can be taken over.

  DownloadsQueue:
    Type: AWS::SQS::Queue
    # checkov:skip=CKV_AWS_27:SQS's own key encrypts it.
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      VisibilityTimeout: 910  # No less than the function's timeout. The heartbeat shortens it.
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DownloadsDeadLetters.Arn
        maxReceiveCount: 1000

  DownloadsDeadLetters:
    Type: AWS::SQS::Queue
    # checkov:skip=CKV_AWS_27:SQS's own key encrypts it.
    Properties: {FifoQueue: true, SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  DownloaderFunction:
    Type: AWS::Serverless::Function
    # checkov:skip=CKV_AWS_115:A new account's quota allows no reserving.
    # checkov:skip=CKV_AWS_116:Its queue has the dead-letter queue.
    # checkov:skip=CKV_AWS_117:It needs the internet, and a NAT gateway bills while idle.
    # checkov:skip=CKV_AWS_173:The environment holds no credential.
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: clipferry.handlers.downloader.handler
      Role: !GetAtt DownloaderRole.Arn
      Timeout: 900
      MemorySize: !Ref MaxMemoryMb  # Memory buys CPU.
      EphemeralStorage: {Size: 10240}
      Layers: [!Ref MediaLayer]
      Tracing: !If [UsesXRay, Active, PassThrough]
      LoggingConfig: {LogGroup: !Ref DownloaderLogs}
      Environment:
        Variables:
          POWERTOOLS_SERVICE_NAME: downloader
          MAX_UPLOAD_BYTES: !Ref MaxUploadBytes
          MAX_PARTS: !Ref MaxParts
          MAX_PARTS_IN_GROUP: !Ref MaxPartsInGroup
          MAX_DOWNLOAD_BYTES: !Ref MaxDownloadBytes
          MAX_DURATION_SECONDS: !Ref MaxDurationSeconds
          DAILY_BYTES: !Ref DailyBytes
          USER_SHARE_PERCENT: !Ref UserSharePercent
          USER_SHARE_SECONDS: !Ref UserShareSeconds
          SITE_RULES_PATH: !Sub /clipferry/${AWS::StackName}/sites
          ALLOWED_SOURCES: !Ref AllowedSources
          YT_DLP_UPDATES: !Ref YtDlpUpdates
          LEASE_SECONDS: !Ref LeaseSeconds
          TABLE_NAME: !Ref Table
          BUCKET_NAME: !Ref Bucket
          DOWNLOADS_QUEUE_URL: !Ref DownloadsQueue
          OUTBOUND_QUEUE_URL: !Ref OutboundQueue
          HOME_QUEUE_URL: !Ref HomeQueue
          DEAD_LETTERS_URL: !Ref DownloadsDeadLetters
      Events:
        Downloads:
          Type: SQS
          Properties:
            Queue: !GetAtt DownloadsQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !FindInMap [Concurrency, !Ref Scale, Downloads]

  DownloaderRole:
    Type: AWS::IAM::Role
    DependsOn: BucketEmptying  # So this role is deleted first, and cannot refill the bucket.
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Sid: RunOnLambda, Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref TracesPolicy, !Ref DownloadPolicy]
      Policies:
        - PolicyName: downloader
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt DownloaderLogs.Arn
              - Sid: ConsumeDownloads
                Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: !GetAtt DownloadsQueue.Arn
              - Sid: HandOverToHome
                Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt HomeQueue.Arn

  DownloaderLogs:
    Type: AWS::Logs::LogGroup
    # checkov:skip=CKV_AWS_158:Logs hold no secret or user's text, and a key bills while idle.
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  # ---- Home: the same download step on the operator's own machine, for sites that refuse AWS.
  # Nothing here is billed until `clipferry home run` polls the queue.

  HomeQueue:
    Type: AWS::SQS::Queue
    # checkov:skip=CKV_AWS_27:SQS's own key encrypts it.
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 3600  # A job's own message waits in the downloads queue, and repeats this one.
      VisibilityTimeout: !Ref LeaseSeconds  # The heartbeat renews it.
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DownloadsDeadLetters.Arn
        maxReceiveCount: 1000

  HomeSettings:  # The downloader's environment, so that a home downloader follows each deploy.
    # YT_DLP_VERSION is the media layer's, and `make lock` writes it.
    Type: AWS::SSM::Parameter
    Properties:
      Name: !Sub /clipferry/${AWS::StackName}/home-settings
      Type: String
      Value: !Sub |
        {"MAX_UPLOAD_BYTES": "${MaxUploadBytes}",
         "MAX_PARTS": "${MaxParts}",
         "MAX_PARTS_IN_GROUP": "${MaxPartsInGroup}",
         "MAX_DOWNLOAD_BYTES": "${MaxDownloadBytes}",
         "MAX_DURATION_SECONDS": "${MaxDurationSeconds}",
         "DAILY_BYTES": "${DailyBytes}",
         "USER_SHARE_PERCENT": "${UserSharePercent}",
         "USER_SHARE_SECONDS": "${UserShareSeconds}",
         "SITE_RULES_PATH": "/clipferry/${AWS::StackName}/sites",
         "YT_DLP_UPDATES": "${YtDlpUpdates}",
         "YT_DLP_VERSION": "2026.12.12",
         "LEASE_SECONDS": "${LeaseSeconds}",
         "TABLE_NAME": "${Table}",
         "BUCKET_NAME": "${Bucket}",
         "DOWNLOADS_QUEUE_URL": "${DownloadsQueue}",
         "OUTBOUND_QUEUE_URL": "${OutboundQueue}",
         "HOME_QUEUE_URL": "${HomeQueue}",
         "DEAD_LETTERS_URL": "${DownloadsDeadLetters}"}

  # What the download step needs, wherever it runs. The downloader's role has it, and so has each user
  # that `clipferry home credentials` makes, whose key CloudFormation never sees.
  DownloadPolicy:
    Type: AWS::IAM::ManagedPolicy
    DependsOn: BucketEmptying
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: ReadHomeSettings
            Effect: Allow
            Action: ssm:GetParameter
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/clipferry/${AWS::StackName}/home-settings
          - Sid: ConsumeHomeQueue
            Effect: Allow
            Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility]
            Resource: !GetAtt HomeQueue.Arn
          - Sid: QueueResults
            Effect: Allow
            Action: sqs:SendMessage
            Resource: [!GetAtt OutboundQueue.Arn, !GetAtt DownloadsDeadLetters.Arn]
          - Sid: KeepJobsCachesAndRoutes
            Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:DeleteItem]
            Resource: !GetAtt Table.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys: ["job#*", "link#*", "blob#*", "site#*", "login#*", "home#*", "trial#*", "bugs#*", "usage#*", "outage#*", "selftest#*"]
          - Sid: ReadRecordsTogether
            Effect: Allow
            Action: dynamodb:BatchGetItem
            Resource: !GetAtt Table.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys: ["job#*", "pause#*", "link#*", "blob#*", "site#*", "login#*", "usage#*", "outage#*", "bars#*"]
          - Sid: ReadSiteRules
            Effect: Allow
            Action: ssm:GetParametersByPath
            Resource:
              - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/clipferry/${AWS::StackName}/sites
              - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/clipferry/${AWS::StackName}/sites/*
          - Sid: StoreBlobs
            Effect: Allow
            Action: [s3:PutObject, s3:AbortMultipartUpload]
            Resource: !Sub ${Bucket.Arn}/blobs/*
          - Sid: ReadReleasePointer
            Effect: Allow
            Action: dynamodb:GetItem
            Resource: !GetAtt Table.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys: ["release#*"]
          - Sid: ReadReleases
            Effect: Allow
            Action: s3:GetObject
            Resource: !Sub ${Bucket.Arn}/releases/*

  # ---- Sender: the only function that sends or edits messages.

  OutboundQueue:
    Type: AWS::SQS::Queue
    # checkov:skip=CKV_AWS_27:SQS's own key encrypts it.
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      VisibilityTimeout: !Ref UploadSeconds  # No less than the function's timeout. The heartbeat shortens it.
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt OutboundDeadLetters.Arn
        maxReceiveCount: 1000

  OutboundDeadLetters:
    Type: AWS::SQS::Queue
    # checkov:skip=CKV_AWS_27:SQS's own key encrypts it.
    Properties: {FifoQueue: true, SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  BroadcastsQueue:
    Type: AWS::SQS::Queue
    # checkov:skip=CKV_AWS_27:SQS's own key encrypts it.
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      VisibilityTimeout: !Ref UploadSeconds
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt BroadcastsDeadLetters.Arn
        maxReceiveCount: 1000

  BroadcastsDeadLetters:
    Type: AWS::SQS::Queue
    # checkov:skip=CKV_AWS_27:SQS's own key encrypts it.
    Properties: {FifoQueue: true, SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  SenderFunction:
    Type: AWS::Serverless::Function
    # checkov:skip=CKV_AWS_116:Its queue has the dead-letter queue.
    # checkov:skip=CKV_AWS_117:It needs the internet, and a NAT gateway bills while idle.
    # checkov:skip=CKV_AWS_173:The environment holds no credential.
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: clipferry.handlers.sender.handler
      Role: !GetAtt SenderRole.Arn
      Timeout: !Ref UploadSeconds
      EphemeralStorage: {Size: 2560}  # Holds the largest upload.
      ReservedConcurrentExecutions: !If
        - CanReserve
        - !FindInMap [Concurrency, !Ref Scale, SenderReserved]
        - !Ref AWS::NoValue
      Tracing: !If [UsesXRay, Active, PassThrough]
      LoggingConfig: {LogGroup: !Ref SenderLogs}
      Environment:
        Variables:
          POWERTOOLS_SERVICE_NAME: sender
          UPLOAD_SECONDS: !Ref UploadSeconds
          PROBE_CHAT_ID: !Ref ProbeChatId
          STORAGE_CHAT_ID: !Ref StorageChatId
          LEASE_SECONDS: !Ref LeaseSeconds
          TELEGRAM_API_URL: !Ref TelegramApiUrl
          BOT_TOKEN_NAME: !Sub /clipferry/${AWS::StackName}/bot-token
          TABLE_NAME: !Ref Table
          BUCKET_NAME: !Ref Bucket
          DOWNLOADS_QUEUE_URL: !Ref DownloadsQueue
          OUTBOUND_QUEUE_URL: !Ref OutboundQueue
          DEAD_LETTERS_URL: !Ref OutboundDeadLetters
          BROADCASTS_QUEUE_URL: !Ref BroadcastsQueue
          BROADCASTS_DEAD_LETTERS_URL: !Ref BroadcastsDeadLetters
          PACE_OVERALL_PER_SECOND: !Ref PaceOverallPerSecond
          PACE_GROUP_PER_MINUTE: !Ref PaceGroupPerMinute
          PACE_CHAT_PER_MINUTE: !Ref PaceChatPerMinute
          PACE_CHAT_BURST: !Ref PaceChatBurst
      Events:
        Outbound:
          Type: SQS
          Properties:
            Queue: !GetAtt OutboundQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !FindInMap [Concurrency, !Ref Scale, Outbound]
        Broadcasts:  # A source of its own, so that bulk traffic takes no instance from a reply.
          Type: SQS
          Properties:
            Queue: !GetAtt BroadcastsQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !FindInMap [Concurrency, !Ref Scale, Broadcasts]

  SenderRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Sid: RunOnLambda, Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref TracesPolicy]
      Policies:
        - PolicyName: sender
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt SenderLogs.Arn
              - Sid: ConsumeOutbound
                Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: [!GetAtt OutboundQueue.Arn, !GetAtt BroadcastsQueue.Arn]
              - Sid: QueueRefetches
                Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt DownloadsQueue.Arn, !GetAtt OutboundDeadLetters.Arn, !GetAtt BroadcastsDeadLetters.Arn]
              - Sid: KeepRecords
                Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
              - Sid: ListRecords
                Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub ${Table.Arn}/index/lists
              - Sid: ReadBlobs
                Effect: Allow
                Action: s3:GetObject
                Resource: !Sub ${Bucket.Arn}/blobs/*
              - Sid: TellMissingFromForbidden  # Without it, a missing key answers 403.
                Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Bucket.Arn
              - Sid: ReadBotToken
                Effect: Allow
                Action: ssm:GetParameter
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/clipferry/${AWS::StackName}/bot-token

  SenderLogs:
    Type: AWS::Logs::LogGroup
    # checkov:skip=CKV_AWS_158:Logs hold no secret or user's text, and a key bills while idle.
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  # ---- Scheduler: due tasks, the broadcast feed, and the sweep for jobs that stopped moving.

  SchedulerFunction:
    Type: AWS::Serverless::Function
    # checkov:skip=CKV_AWS_115:A new account's quota allows no reserving.
    # checkov:skip=CKV_AWS_116:The next run is its retry.
    # checkov:skip=CKV_AWS_117:It needs the internet, and a NAT gateway bills while idle.
    # checkov:skip=CKV_AWS_173:The environment holds no credential.
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: clipferry.handlers.scheduler.handler
      Role: !GetAtt SchedulerRole.Arn
      Timeout: 55  # Within its minute.
      LoggingConfig: {LogGroup: !Ref SchedulerLogs}
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}  # The next minute is its retry.
      Environment:
        Variables:
          POWERTOOLS_SERVICE_NAME: scheduler
          PROBE_MINUTES: !Ref ProbeMinutes
          NOTICES_TOPIC_ARN: !Ref NoticesTopic
          WEBHOOK_URL: !Sub https://${WebhookApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/webhook
          WEBHOOK_SECRET_NAME: !Sub /clipferry/${AWS::StackName}/webhook-secret
          TELEGRAM_API_URL: !Ref TelegramApiUrl
          BOT_TOKEN_NAME: !Sub /clipferry/${AWS::StackName}/bot-token
          TABLE_NAME: !Ref Table
          DOWNLOADS_QUEUE_URL: !Ref DownloadsQueue
          OUTBOUND_QUEUE_URL: !Ref OutboundQueue
          BROADCASTS_QUEUE_URL: !Ref BroadcastsQueue
          BROADCAST_SENDERS: !FindInMap [Concurrency, !Ref Scale, Broadcasts]
          PACE_OVERALL_PER_SECOND: !Ref PaceOverallPerSecond
      Events:
        Minute:
          Type: Schedule
          Properties: {Schedule: rate(1 minute)}

  SchedulerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Sid: RunOnLambda, Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref TracesPolicy]
      Policies:
        - PolicyName: scheduler
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt SchedulerLogs.Arn
              - Sid: KeepRecords
                Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
              - Sid: ListRecords
                Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub ${Table.Arn}/index/lists
              - Sid: FeedBroadcasts
                Effect: Allow
                Action: [sqs:SendMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt BroadcastsQueue.Arn
              - Sid: CheckWebhook
                Effect: Allow
                Action: ssm:GetParameter
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/clipferry/${AWS::StackName}/bot-token
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/clipferry/${AWS::StackName}/webhook-secret
              - Sid: ReviveJobsAndTellChats
                Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt DownloadsQueue.Arn, !GetAtt OutboundQueue.Arn]
              - Sid: ReportOfflineHomes
                Effect: Allow
                Action: sns:Publish
                Resource: !Ref NoticesTopic

  SchedulerLogs:
    Type: AWS::Logs::LogGroup
    # checkov:skip=CKV_AWS_158:Logs hold no secret or user's text, and a key bills while idle.
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  # ---- Updater: keeps yt-dlp fresh. It runs new releases, so it reaches nothing of the users'.

  UpdaterFunction:
    Type: AWS::Serverless::Function
    # checkov:skip=CKV_AWS_115:A new account's quota allows no reserving.
    # checkov:skip=CKV_AWS_116:The next run is its retry.
    # checkov:skip=CKV_AWS_117:It needs the internet, and a NAT gateway bills while idle.
    # checkov:skip=CKV_AWS_173:The environment holds no credential.
    Metadata: {BuildMethod: makefile}
    Condition: UpdatesYtDlp
    Properties:
      Handler: clipferry.handlers.updater.handler
      Role: !GetAtt UpdaterRole.Arn
      Timeout: 280  # Less than its schedule's period, so that runs do not overlap.
      MemorySize: 512  # Installing and trying a release takes about 260 MB.
      Layers: [!Ref MediaLayer]
      LoggingConfig: {LogGroup: !Ref UpdaterLogs}
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}  # The next run retries.
      Environment:
        Variables:
          POWERTOOLS_SERVICE_NAME: updater
          YT_DLP_UPDATES: !Ref YtDlpUpdates
          PACKAGE_INDEX_URL: !Ref PackageIndexUrl
          TABLE_NAME: !Ref Table
          BUCKET_NAME: !Ref Bucket
      Events:
        Check:
          Type: Schedule
          Properties: {Schedule: rate(5 minutes)}

  UpdaterRole:
    Type: AWS::IAM::Role
    DependsOn: BucketEmptying  # So this role is deleted first, and cannot refill the bucket.
    Condition: UpdatesYtDlp
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Sid: RunOnLambda, Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      Policies:
        - PolicyName: updater
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt UpdaterLogs.Arn
              - Sid: MoveReleasePointer
                Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem]
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: ["release#*"]
              - Sid: KeepReleases
                Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: !Sub ${Bucket.Arn}/releases/*
              - Sid: FindUnusedReleases  # Also makes a missing key answer 404, not 403.
                Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Bucket.Arn

  UpdaterLogs:
    Type: AWS::Logs::LogGroup
    # checkov:skip=CKV_AWS_158:Logs hold no secret or user's text, and a key bills while idle.
    Condition: UpdatesYtDlp
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  # ---- Traces. The worker reports ingress's span.

  TracesPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: SendToXRay
            Effect: Allow
            Action: [xray:PutTraceSegments, xray:PutTelemetryRecords]
            Resource: "*"  # X-Ray has no resource to name.
          - Sid: ReadOtlpHeaders
            Effect: Allow
            Action: ssm:GetParameter
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/clipferry/${AWS::StackName}/otlp-headers

  # ---- State

  Table:
    Type: AWS::DynamoDB::Table
    # checkov:skip=CKV_AWS_28:It is on in prod.
    # checkov:skip=CKV_AWS_119:DynamoDB's own key encrypts it, and ours would bill while idle.
    DeletionPolicy: !If [IsProd, RetainExceptOnCreate, Delete]  # A failed first deploy leaves nothing.
    UpdateReplacePolicy: !If [IsProd, Retain, Delete]
    Properties:
      PointInTimeRecoverySpecification:
        PointInTimeRecoveryEnabled: !If [IsProd, true, false]
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: list_name, AttributeType: S}
        - {AttributeName: list_position, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}]
      GlobalSecondaryIndexes:
        - IndexName: lists  # Keys only, so a write that keeps a record's place costs nothing here.
          KeySchema: [{AttributeName: list_name, KeyType: HASH}, {AttributeName: list_position, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: expires_at, Enabled: true}

  Bucket:
    Type: AWS::S3::Bucket
    # checkov:skip=CKV_AWS_18:It is a private cache, which only our roles use.
    # checkov:skip=CKV_AWS_21:It is a cache, and a key names its content.
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules:  # None for releases/: one can be in use for months. The updater removes old ones.
          - Id: ExpireBlobs
            Status: Enabled
            Prefix: blobs/
            ExpirationInDays: 15  # Longer than a queue keeps a message that refers to one.
            AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: RequireTls
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  # ---- Teardown: empties the bucket, which CloudFormation cannot delete otherwise. It is only a cache.

  BucketEmptying:
    Type: Custom::BucketEmptying
    Properties:
      ServiceToken: !GetAtt TeardownFunction.Arn
      ServiceTimeout: 960  # Above the function's timeout. Unset, a lost answer costs an hour.
      BucketName: !Ref Bucket

  TeardownFunction:
    Type: AWS::Lambda::Function  # No part of the bot: neither Globals nor the local stack applies.
    # checkov:skip=CKV_AWS_115:A new account's quota allows no reserving.
    # checkov:skip=CKV_AWS_116:CloudFormation reports its failure.
    # checkov:skip=CKV_AWS_117:It needs the internet, and a NAT gateway bills while idle.
    Properties:
      Code: functions/
      Handler: clipferry.handlers.teardown.handler
      Runtime: python3.13
      Architectures: [x86_64]
      Layers: [!Ref LibrariesLayer]
      Role: !GetAtt TeardownRole.Arn
      MemorySize: 512
      Timeout: 900
      LoggingConfig: {LogGroup: !Ref TeardownLogs}

  TeardownRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Sid: RunOnLambda, Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      Policies:
        - PolicyName: teardown
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt TeardownLogs.Arn
              - Sid: FindObjects
                Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Bucket.Arn
              - Sid: DeleteObjects
                Effect: Allow
                Action: s3:DeleteObject
                Resource: !Sub ${Bucket.Arn}/*

  TeardownLogs:
    Type: AWS::Logs::LogGroup
    # checkov:skip=CKV_AWS_158:Logs hold no secret or user's text, and a key bills while idle.
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  # ---- Third-party code

  LibrariesLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: x86_64}
    Properties:
      Description: boto3, Powertools, pydantic and httpx
      ContentUri: layers/
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [x86_64]
      RetentionPolicy: Delete

  MediaLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: x86_64}
    Properties:
      Description: yt-dlp, ffmpeg and QuickJS
      ContentUri: layers/
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [x86_64]
      RetentionPolicy: Delete

  # ---- Pages: users notice. An idle bot reports next to nothing, so missing data is healthy.
  # Each metric that an alarm reads is billed, after the account's first ten.

  PagesTopic:
    # checkov:skip=CKV_AWS_26:CloudWatch cannot publish under the alias/aws/sns key.
    Type: AWS::SNS::Topic

  PagesEmail:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    DependsOn: AlarmsSettled
    Properties: {TopicArn: !Ref PagesTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  PagesUrl:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmUrl
    DependsOn: AlarmsSettled
    Properties: {TopicArn: !Ref PagesTopic, Protocol: https, Endpoint: !Ref AlarmUrl}

  # SQS may leave a deferred message out of a queue's age, so each function reports WaitSeconds itself.
  # Where a period has no data, CloudWatch judges an older one in its place. An alarm on a sparse metric
  # therefore fills the gaps with 0, or it would fire or recover about two periods late.

  UpdatesAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Users get no answer: an update has waited over two minutes. Check the worker's log for
        message_failed and message_deferred, then its throttles.
        Runbook: docs/runbook.md#updates-wait
      Metrics:
        - Id: seconds  # SQS sees a worker that does not run, sooner than the probe would.
          Label: Seconds that an update has waited
          ReturnData: true
          Expression: IF(FILL(reported, 0) > FILL(queued, 0), FILL(reported, 0), FILL(queued, 0))
        - Id: reported
          ReturnData: false
          MetricStat:
            Stat: Maximum
            Period: 480
            Metric:
              Namespace: clipferry
              MetricName: WaitSeconds
              Dimensions: [{Name: stack, Value: !Ref AWS::StackName}, {Name: consumer, Value: worker}]
        - Id: queued
          ReturnData: false
          MetricStat:
            Stat: Maximum
            Period: 480
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{Name: QueueName, Value: !GetAtt UpdatesQueue.QueueName}]
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 120
      TreatMissingData: notBreaching
      AlarmActions: [!Ref PagesTopic]
      OKActions: [!Ref PagesTopic]

  DownloadsAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Videos do not arrive: a link has waited over three hours. Check with clipferry status
        whether the bot was left paused, then the downloader's log for message_deferred.
        Runbook: docs/runbook.md#downloads-wait
      Metrics:
        - {Id: seconds, Label: Seconds that a link has waited, ReturnData: true, Expression: "FILL(reported, 0)"}
        - Id: reported
          ReturnData: false
          MetricStat:
            Stat: Maximum
            Period: 1200  # In an outage a message is tried, and reported, every 15 minutes.
            Metric:
              Namespace: clipferry
              MetricName: WaitSeconds
              Dimensions: [{Name: stack, Value: !Ref AWS::StackName}, {Name: consumer, Value: downloader}]
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 10800  # A job may wait two hours in its lane, then make three attempts of 15 minutes.
      TreatMissingData: notBreaching
      AlarmActions: [!Ref PagesTopic]
      OKActions: [!Ref PagesTopic]

  OutboundAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Replies and videos do not arrive: one has waited over 30 minutes. Check the sender's log for
        message_deferred, whose reason tells a revoked token from an outage or a flood wait.
        Runbook: docs/runbook.md#replies-wait
      Metrics:
        - {Id: seconds, Label: Seconds that a reply has waited, ReturnData: true, Expression: "FILL(reported, 0)"}
        - Id: reported
          ReturnData: false
          MetricStat:
            Stat: Maximum
            Period: 1200  # In an outage a message is tried, and reported, every 15 minutes.
            Metric:
              Namespace: clipferry
              MetricName: WaitSeconds
              Dimensions: [{Name: stack, Value: !Ref AWS::StackName}, {Name: consumer, Value: sender}]
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 1800  # At a group's pace, that is 570 messages queued for one chat.
      TreatMissingData: notBreaching
      AlarmActions: [!Ref PagesTopic]
      OKActions: [!Ref PagesTopic]

  QueuesUnreadAlarm:  # A function that does not run reports no wait. The probe usually pages for that.
    Type: AWS::CloudWatch::Alarm
    Condition: HasNoProbe
    Properties:
      AlarmDescription: >-
        Videos do not arrive: SQS holds a link for three hours, or a reply for 30 minutes. Check on
        the dashboard which queue is ageing, and its function's errors and throttles.
        Runbook: docs/runbook.md#the-probe-is-silent
      Metrics:
        - Id: late
          Label: Queues that are late
          ReturnData: true
          Expression: IF(FILL(downloads, 0) > 10800, 1, 0) + IF(FILL(outbound, 0) > 1800, 1, 0)
        - Id: downloads
          ReturnData: false
          MetricStat:
            Stat: Maximum
            Period: 300
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{Name: QueueName, Value: !GetAtt DownloadsQueue.QueueName}]
        - Id: outbound
          ReturnData: false
          MetricStat:
            Stat: Maximum
            Period: 300
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{Name: QueueName, Value: !GetAtt OutboundQueue.QueueName}]
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref PagesTopic]
      OKActions: [!Ref PagesTopic]

  LatencyAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Users find the bot slow: in 10 of 15 minutes, over one private reply in twenty took 30 seconds.
        Check on the dashboard which queue is ageing, and the 429s.
        Runbook: docs/runbook.md#replies-are-slow
      Metrics:
        - Id: seconds
          Label: Seconds to a reply, p95
          ReturnData: true
          MetricStat:
            Stat: p95
            Period: 60
            Metric:
              Namespace: clipferry
              MetricName: ReplySeconds
              Dimensions: [{Name: stack, Value: !Ref AWS::StackName}]
      EvaluationPeriods: 15
      DatapointsToAlarm: 10  # So a few slow replies page nobody.
      ComparisonOperator: GreaterThanThreshold
      Threshold: 30  # One chat's burst of links is answered at one a second.
      TreatMissingData: notBreaching
      AlarmActions: [!Ref PagesTopic]
      OKActions: [!Ref PagesTopic]

  FailureRateAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Users do not get their videos: under 90% of good links were delivered in 15 minutes.
        Check clipferry failures, and if it lists none, the logs for job_held_up.
        Runbook: docs/runbook.md#requests-fail
      Metrics:
        - Id: percent  # A few faults make no share. `clipferry status` has the same thresholds.
          Label: Percent of good links that are delivered
          ReturnData: true
          Expression: IF(failed >= IF(sent > 2 * failed, 5, 3), 100 * sent / (sent + failed), 100)
        - Id: failed
          ReturnData: false
          Expression: FILL(faults, 0)
        - Id: sent
          ReturnData: false
          Expression: FILL(delivered, 0)
        - Id: faults
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 900
            Metric:
              Namespace: clipferry
              MetricName: Faults
              Dimensions: [{Name: stack, Value: !Ref AWS::StackName}]
        - Id: delivered
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 900
            Metric:
              Namespace: clipferry
              MetricName: Delivered
              Dimensions: [{Name: stack, Value: !Ref AWS::StackName}]
      EvaluationPeriods: 2  # It takes two good periods to recover, or thin traffic would make it flap.
      DatapointsToAlarm: 1
      ComparisonOperator: LessThanThreshold
      Threshold: 90
      TreatMissingData: notBreaching
      AlarmActions: [!Ref PagesTopic]
      OKActions: [!Ref PagesTopic]

  SiteDownAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Users get no videos from a site that had been delivering: none of its routes works. Check
        clipferry status for the site, and for a dead proxy or a home downloader that is offline.
        Runbook: docs/runbook.md#a-site-has-no-working-route
      Metrics:
        - {Id: links, Label: Links that found their site down, ReturnData: true, Expression: "FILL(reported, 0)"}
        - Id: reported
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 3600  # Only a link shows the fault, so a shorter period would recover between links.
            Metric:
              Namespace: clipferry
              MetricName: SiteDown
              Dimensions: [{Name: stack, Value: !Ref AWS::StackName}]
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref PagesTopic]
      OKActions: [!Ref PagesTopic]

  WebhookBacklogAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Users get no answer: for five minutes Telegram has held updates that it cannot hand over.
        Check the webhook's address and last error with clipferry doctor.
        Runbook: docs/runbook.md#telegram-cannot-deliver
      Namespace: clipferry
      MetricName: WebhookBacklog
      Dimensions: [{Name: stack, Value: !Ref AWS::StackName}]
      Statistic: Minimum
      Period: 60
      EvaluationPeriods: 5
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2  # One or two may just be on their way.
      TreatMissingData: notBreaching
      AlarmActions: [!Ref PagesTopic]
      OKActions: [!Ref PagesTopic]

  ProbeAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: Probes
    Properties:
      AlarmDescription: >-
        Users probably get nothing: no synthetic command has passed through the bot for 15 minutes.
        Check the token and the webhook with clipferry doctor, then the logs for probe_failed.
        Runbook: docs/runbook.md#the-probe-is-silent
      Metrics:
        - {Id: probes, Label: Probes that passed, ReturnData: true, Expression: "FILL(reported, 0)"}
        - Id: reported
          ReturnData: false
          MetricStat:
            Stat: SampleCount
            Period: 300  # No less than ProbeMinutes.
            Metric:
              Namespace: clipferry
              MetricName: ProbeSeconds
              Dimensions: [{Name: stack, Value: !Ref AWS::StackName}]
      EvaluationPeriods: 3
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching  # Silence is the symptom. Until setup, the scheduler reports 0 seconds.
      AlarmActions: [!Ref PagesTopic]
      OKActions: [!Ref PagesTopic]

  SchedulerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Broadcasts stop, and lost jobs are not queued again: the scheduler failed three times in five
        minutes. Check its log for invocation_failed, an import error or a timeout.
        Runbook: docs/runbook.md#the-scheduler-fails
      Namespace: AWS/Lambda  # Lambda also counts a crash on import and a timeout, which we cannot.
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref SchedulerFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2  # The next minute makes up for a run or two.
      TreatMissingData: notBreaching
      AlarmActions: [!Ref PagesTopic]
      OKActions: [!Ref PagesTopic]

  # ---- Notices: these can wait for the morning.

  NoticesTopic:
    # checkov:skip=CKV_AWS_26:CloudWatch cannot publish under the alias/aws/sns key.
    Type: AWS::SNS::Topic

  NoticesEmail:
    Type: AWS::SNS::Subscription
    Condition: HasNoticeEmail
    DependsOn: AlarmsSettled
    Properties: {TopicArn: !Ref NoticesTopic, Protocol: email, Endpoint: !Ref NoticeEmail}

  NoticesUrl:
    Type: AWS::SNS::Subscription
    Condition: HasNoticeUrl
    DependsOn: AlarmsSettled
    Properties: {TopicArn: !Ref NoticesTopic, Protocol: https, Endpoint: !Ref NoticeUrl}

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Users got an error or no answer: a request met a fault of ours and was set aside. Check
        clipferry dlq list, fix the cause, then redrive.
        Runbook: docs/runbook.md#dead-letters
      Metrics:
        - Id: total
          Label: Dead letters
          ReturnData: true
          Expression: SUM(METRICS())
        - Id: updates
          ReturnData: false
          MetricStat:
            Stat: Maximum
            Period: 300
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !GetAtt UpdatesDeadLetters.QueueName}]
        - Id: downloads
          ReturnData: false
          MetricStat:
            Stat: Maximum
            Period: 300
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !GetAtt DownloadsDeadLetters.QueueName}]
        - Id: outbound
          ReturnData: false
          MetricStat:
            Stat: Maximum
            Period: 300
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !GetAtt OutboundDeadLetters.QueueName}]
        - Id: broadcasts
          ReturnData: false
          MetricStat:
            Stat: Maximum
            Period: 300
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !GetAtt BroadcastsDeadLetters.QueueName}]
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: ignore  # A queue that nobody touches stops reporting, which is no recovery.
      AlarmActions: [!Ref NoticesTopic]
      OKActions: [!Ref NoticesTopic]

  SiteBlockedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Users get no videos from a site: it refused the bot three times in an hour. Check on the
        dashboard which site, then run clipferry site check, which says what to do.
        Runbook: docs/runbook.md#a-site-blocks-the-bot
      Metrics:
        - {Id: refusals, Label: Refusals by sites, ReturnData: true, Expression: "FILL(reported, 0)"}
        - Id: reported
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 3600
            Metric:
              Namespace: clipferry
              MetricName: SiteBlocked
              Dimensions: [{Name: stack, Value: !Ref AWS::StackName}]
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2
      TreatMissingData: notBreaching
      AlarmActions: [!Ref NoticesTopic]
      OKActions: [!Ref NoticesTopic]

  ExtractorBrokenAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Users get no videos from a site: yt-dlp failed to read it three times in an hour. Check
        clipferry ytdlp status, then one of its links with clipferry try.
        Runbook: docs/runbook.md#an-extractor-is-broken
      Metrics:
        - {Id: failures, Label: Failures to read a site, ReturnData: true, Expression: "FILL(reported, 0)"}
        - Id: reported
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 3600
            Metric:
              Namespace: clipferry
              MetricName: ExtractorBroken
              Dimensions: [{Name: stack, Value: !Ref AWS::StackName}]
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2
      TreatMissingData: notBreaching
      AlarmActions: [!Ref NoticesTopic]
      OKActions: [!Ref NoticesTopic]

  BroadcastStalledAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Users do not get a broadcast: a recipient has waited over 30 minutes. Check the sender's log
        for message_deferred from the broadcast sender.
        Runbook: docs/runbook.md#a-broadcast-has-stalled
      Metrics:
        - {Id: seconds, Label: Seconds that a recipient has waited, ReturnData: true, Expression: "FILL(reported, 0)"}
        - Id: reported
          ReturnData: false
          MetricStat:
            Stat: Maximum
            Period: 1200  # In an outage a message is tried, and reported, every 15 minutes.
            Metric:
              Namespace: clipferry
              MetricName: WaitSeconds
              Dimensions: [{Name: stack, Value: !Ref AWS::StackName}, {Name: consumer, Value: broadcast sender}]
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 1800  # Two minutes' worth is queued, and it yields to replies.
      TreatMissingData: notBreaching
      AlarmActions: [!Ref NoticesTopic]
      OKActions: [!Ref NoticesTopic]

  UpdaterFailedAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: UpdatesYtDlp
    Properties:
      AlarmDescription: >-
        Users feel nothing yet, but sites will break as yt-dlp ages: the updater crashed, or a release
        was rejected or not fetched. Check clipferry ytdlp status, then the updater's log.
        Runbook: docs/runbook.md#the-updater-fails
      Metrics:
        - Id: total  # Only Lambda counts a crash on import or a timeout.
          Label: Failures of the updater
          ReturnData: true
          Expression: FILL(reported, 0) + FILL(crashes, 0)
        - Id: reported
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 3600
            Metric:
              Namespace: clipferry
              MetricName: UpdaterFailed
              Dimensions: [{Name: stack, Value: !Ref AWS::StackName}]
        - Id: crashes
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 3600
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{Name: FunctionName, Value: !Ref UpdaterFunction}]
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0  # A rejected release is reported only once.
      TreatMissingData: notBreaching
      AlarmActions: [!Ref NoticesTopic]
      OKActions: [!Ref NoticesTopic]

  Budget:
    Type: AWS::Budgets::Budget
    Condition: HasNativeBudget
    DependsOn: NoticesPolicy
    Properties:
      Budget:
        BudgetType: COST
        TimeUnit: MONTHLY
        BudgetLimit: {Amount: !Ref MonthlyBudgetUsd, Unit: USD}
        CostTypes: {IncludeCredit: false}  # Or it would read $0 while a new account's credits last.
      NotificationsWithSubscribers:  # Each threshold is a percentage.
        - Notification: {NotificationType: ACTUAL, ComparisonOperator: GREATER_THAN, Threshold: 80}
          Subscribers: [{SubscriptionType: SNS, Address: !Ref NoticesTopic}]
        - Notification: {NotificationType: FORECASTED, ComparisonOperator: GREATER_THAN, Threshold: 100}
          Subscribers: [{SubscriptionType: SNS, Address: !Ref NoticesTopic}]

  CustomBudget:  # The same budget, through the Budgets API, which serves every region.
    Type: Custom::Budget
    Condition: HasCustomBudget
    DependsOn: NoticesPolicy
    Properties:
      ServiceToken: !GetAtt DeployFunction.Arn
      ServiceTimeout: 660  # Above the function's timeout.
      AccountId: !Ref AWS::AccountId
      Amount: !Ref MonthlyBudgetUsd
      TopicArn: !Ref NoticesTopic

  NoticesPolicy:  # It replaces the topic's default policy, so it must let the alarms in too.
    Type: AWS::SNS::TopicPolicy
    Condition: HasBudget
    Properties:
      Topics: [!Ref NoticesTopic]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: PublishNotices
            Effect: Allow
            Principal: {Service: [budgets.amazonaws.com, cloudwatch.amazonaws.com]}
            Action: sns:Publish
            Resource: !Ref NoticesTopic
            Condition: {StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}}

  # ---- Deploy: what CloudFormation cannot do by itself.

  # A new alarm announces its first state, and the probe's finds the 15 minutes before it silent. So
  # the first deploy waits until all are OK, and nobody is subscribed before then.
  AlarmsSettled:
    Type: Custom::AlarmsSettled
    Properties:
      ServiceToken: !GetAtt DeployFunction.Arn
      ServiceTimeout: 660
      AlarmNames:
        - !Ref UpdatesAgeAlarm
        - !Ref DownloadsAgeAlarm
        - !Ref OutboundAgeAlarm
        - !Ref LatencyAlarm
        - !Ref FailureRateAlarm
        - !Ref SiteDownAlarm
        - !Ref WebhookBacklogAlarm
        - !Ref SchedulerErrorsAlarm
        - !If [Probes, !Ref ProbeAlarm, !Ref QueuesUnreadAlarm]

  DeployFunction:
    Type: AWS::Lambda::Function  # No part of the bot: neither Globals nor the local stack applies.
    # checkov:skip=CKV_AWS_115:A new account's quota allows no reserving.
    # checkov:skip=CKV_AWS_116:CloudFormation reports its failure.
    # checkov:skip=CKV_AWS_117:It needs the internet, and a NAT gateway bills while idle.
    Properties:
      Code: functions/
      Handler: clipferry.handlers.deploy.handler
      Runtime: python3.13
      Architectures: [x86_64]
      Layers: [!Ref LibrariesLayer]
      Role: !GetAtt DeployRole.Arn
      MemorySize: 512
      Timeout: 600  # It waits for the alarms for up to eight minutes of this.
      LoggingConfig: {LogGroup: !Ref DeployLogs}

  DeployRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Sid: RunOnLambda, Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      Policies:
        - PolicyName: deploy
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt DeployLogs.Arn
              - Sid: WatchAlarms
                Effect: Allow
                Action: cloudwatch:DescribeAlarms
                Resource: !Sub arn:${AWS::Partition}:cloudwatch:${AWS::Region}:${AWS::AccountId}:alarm:*
              - Sid: KeepBudget
                Effect: Allow
                Action: budgets:ModifyBudget
                Resource: !Sub arn:${AWS::Partition}:budgets::${AWS::AccountId}:budget/clipferry-*

  DeployLogs:
    Type: AWS::Logs::LogGroup
    # checkov:skip=CKV_AWS_158:Logs hold no secret or user's text, and a key bills while idle.
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  # ---- Dashboard: what users feel, then the queues, the traffic and the outside world.

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardBody: !Sub
        - |
          {"widgets": [
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Delivered share, percent", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
                [{"expression": "100 * FILL(delivered, 0) / (FILL(delivered, 0) + FILL(faults, 0))", "label": "share"}],
                ["clipferry", "Delivered", "stack", "${AWS::StackName}", {"id": "delivered", "yAxis": "right"}],
                ["clipferry", "Faults", "stack", "${AWS::StackName}", {"id": "faults", "yAxis": "right"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Seconds from update to reply", "region": "${AWS::Region}", "stat": "p95", "period": 300, "metrics": [
                ["clipferry", "ReplySeconds", "stack", "${AWS::StackName}", {"stat": "p50", "label": "p50"}],
                ["clipferry", "ReplySeconds", "stack", "${AWS::StackName}", {"stat": "p95", "label": "p95"}],
                ["clipferry", "ReplySeconds", "stack", "${AWS::StackName}", {"stat": "p99", "label": "p99"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Seconds from update to video", "region": "${AWS::Region}", "stat": "p95", "period": 300, "metrics": [
                ["clipferry", "VideoSeconds", "stack", "${AWS::StackName}", {"stat": "p50", "label": "p50"}],
                ["clipferry", "VideoSeconds", "stack", "${AWS::StackName}", {"stat": "p95", "label": "p95"}],
                ["clipferry", "VideoSeconds", "stack", "${AWS::StackName}", {"stat": "p99", "label": "p99"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Errors by type", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
                [{"expression": "SEARCH('{clipferry,stack,type} MetricName=\"Errors\" stack=\"${AWS::StackName}\"', 'Sum', 300)"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Errors by function", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
                ["AWS/Lambda", "Errors", "FunctionName", "${IngressFunction}", {"label": "ingress"}],
                ["AWS/Lambda", "Errors", "FunctionName", "${WorkerFunction}", {"label": "worker"}],
                ["AWS/Lambda", "Errors", "FunctionName", "${DownloaderFunction}", {"label": "downloader"}],
                ["AWS/Lambda", "Errors", "FunctionName", "${SenderFunction}", {"label": "sender"}],
                ["AWS/Lambda", "Errors", "FunctionName", "${SchedulerFunction}", {"label": "scheduler"}],
                ["AWS/Lambda", "Errors", "FunctionName", "${UpdaterName}", {"label": "updater"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Throttles by function", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
                ["AWS/Lambda", "Throttles", "FunctionName", "${IngressFunction}", {"label": "ingress"}],
                ["AWS/Lambda", "Throttles", "FunctionName", "${WorkerFunction}", {"label": "worker"}],
                ["AWS/Lambda", "Throttles", "FunctionName", "${DownloaderFunction}", {"label": "downloader"}],
                ["AWS/Lambda", "Throttles", "FunctionName", "${SenderFunction}", {"label": "sender"}],
                ["AWS/Lambda", "Throttles", "FunctionName", "${SchedulerFunction}", {"label": "scheduler"}],
                ["AWS/Lambda", "Throttles", "FunctionName", "${UpdaterName}", {"label": "updater"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Age of the oldest message, seconds", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
                ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${UpdatesQueue.QueueName}", {"label": "updates"}],
                ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${DownloadsQueue.QueueName}", {"label": "downloads"}],
                ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${OutboundQueue.QueueName}", {"label": "outbound"}],
                ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${BroadcastsQueue.QueueName}", {"label": "broadcasts"}],
                [{"expression": "SEARCH('{clipferry,stack,consumer} MetricName=\"WaitSeconds\" stack=\"${AWS::StackName}\"', 'Maximum', 300)"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Queue depth", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${UpdatesQueue.QueueName}", {"label": "updates"}],
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${DownloadsQueue.QueueName}", {"label": "downloads"}],
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${OutboundQueue.QueueName}", {"label": "outbound"}],
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${BroadcastsQueue.QueueName}", {"label": "broadcasts"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Dead letters", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${UpdatesDeadLetters.QueueName}", {"label": "updates"}],
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${DownloadsDeadLetters.QueueName}", {"label": "downloads"}],
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${OutboundDeadLetters.QueueName}", {"label": "outbound"}],
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${BroadcastsDeadLetters.QueueName}", {"label": "broadcasts"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Jobs and cache hits", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
                ["clipferry", "JobsBegun", "stack", "${AWS::StackName}"],
                ["clipferry", "JobsFinished", "stack", "${AWS::StackName}"],
                ["clipferry", "CacheHits", "stack", "${AWS::StackName}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Bytes", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
                ["clipferry", "BytesFetched", "stack", "${AWS::StackName}"],
                ["clipferry", "BytesUploaded", "stack", "${AWS::StackName}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Active chats a day", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
                ["clipferry", "ActiveChats", "stack", "${AWS::StackName}", {"period": 86400}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Commands", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
                [{"expression": "SEARCH('{clipferry,stack,command} MetricName=\"Commands\" stack=\"${AWS::StackName}\"', 'Sum', 300)"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "429s by method", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
                [{"expression": "SEARCH('{clipferry,stack,method} MetricName=\"FloodWaits\" stack=\"${AWS::StackName}\"', 'Sum', 300)"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Retries by method", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
                [{"expression": "SEARCH('{clipferry,stack,method} MetricName=\"Retries\" stack=\"${AWS::StackName}\"', 'Sum', 300)"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Blocked, by site", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
                [{"expression": "SEARCH('{clipferry,stack,site} MetricName=\"SiteBlocked\" stack=\"${AWS::StackName}\"', 'Sum', 300)"}],
                ["clipferry", "SiteDown", "stack", "${AWS::StackName}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Broken extractors and profiles, by site", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
                [{"expression": "SEARCH('{clipferry,stack,site} MetricName=\"ExtractorBroken\" stack=\"${AWS::StackName}\"', 'Sum', 300)"}],
                [{"expression": "SEARCH('{clipferry,stack,site} MetricName=\"ProfileBroken\" stack=\"${AWS::StackName}\"', 'Sum', 300)"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Probe seconds and webhook backlog", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
                ["clipferry", "ProbeSeconds", "stack", "${AWS::StackName}"],
                ["clipferry", "WebhookBacklog", "stack", "${AWS::StackName}", {"yAxis": "right"}]]}}
          ]}
        - UpdaterName: !If [UpdatesYtDlp, !Ref UpdaterFunction, "off"]

Outputs:
  WebhookUrl:
    Description: Give this address to Telegram's setWebhook.
    Value: !Sub https://${WebhookApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/webhook
  BotTokenName:
    Description: The SecureString parameter that must hold the bot token.
    Value: !Sub /clipferry/${AWS::StackName}/bot-token
  WebhookSecretName:
    Description: The SecureString parameter that must hold the webhook secret.
    Value: !Sub /clipferry/${AWS::StackName}/webhook-secret
  PagesTopicArn:
    Description: Subscribe to this topic to get the pages.
    Value: !Ref PagesTopic
  NoticesTopicArn:
    Description: Subscribe to this topic to get the alarms that can wait.
    Value: !Ref NoticesTopic
  BudgetStatus:
    Condition: HasCustomBudget
    Description: Whether the budget was made. This region needs the Budgets API for it.
    Value: !GetAtt CustomBudget.Status
  DashboardUrl:
    Description: The CloudWatch dashboard.
    Value: !Sub https://console.aws.amazon.com/cloudwatch/home?region=${AWS::Region}#dashboards:name=${Dashboard}
