AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: A freight quote for a Balcao code tool. Deploy it in the same account and region as Balcao.

Resources:
  Frete:
    Type: AWS::Serverless::Function
    Properties:
      # Balcao can invoke only names that start with balcao-tool-.
      FunctionName: balcao-tool-frete
      CodeUri: frete
      Handler: handler.handler
      Runtime: python3.13
      Architectures: [arm64]
      # Below the tool's timeout_seconds, so that it is not still running when Balcao gives up.
      Timeout: 5
